BEGIN TRANSACTION;
CREATE TABLE experiments (
	study_id INTEGER NOT NULL, 
	omega INTEGER NOT NULL, 
	delta DOUBLE NOT NULL, 
	model TEXT NOT NULL, 
	classifier TEXT NOT NULL, 
	state TEXT NOT NULL, 
	style_segments JSON, 
	accuracy DOUBLE, 
	baseline DOUBLE, 
	balanced_accuracy DOUBLE, 
	melody_accuracy DOUBLE, 
	reason TEXT, 
	counts BLOB, 
	CONSTRAINT pk_experiments PRIMARY KEY (study_id, omega, delta, model, classifier), 
	CONSTRAINT fk_experiments_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
INSERT INTO "experiments" VALUES(1,0,0.0,'6','ridge','done','[3, 3]',6.66666666666666629659e-01,0.0,6.66666666666666629659e-01,6.66666666666666629659e-01,NULL,X'010C00F3FF010100000001000001010100');
INSERT INTO "experiments" VALUES(1,0,0.0,'ngrams+vertical@ad64a8fa0dad','ridge','done','[3, 3]',6.66666666666666629659e-01,0.0,6.66666666666666629659e-01,6.66666666666666629659e-01,NULL,X'010C00F3FF010001010000000100000101');
INSERT INTO "experiments" VALUES(1,1,1.0,'6','ridge','done','[6, 6]',4.1666666666666668517e-01,0.0,4.16666666666666629659e-01,3.33333333333333314829e-01,NULL,X'010C00F3FF020001020101000201000101');
INSERT INTO "experiments" VALUES(1,1,1.0,'ngrams+vertical@ad64a8fa0dad','ridge','done','[6, 6]',0.5,0.0,0.5,0.5,NULL,X'010C00F3FF010002020001010200000201');
CREATE TABLE files (
	study_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	style TEXT NOT NULL, 
	card TEXT NOT NULL, 
	melody TEXT NOT NULL, 
	tested_in JSON NOT NULL, 
	CONSTRAINT pk_files PRIMARY KEY (study_id, position), 
	CONSTRAINT fk_files_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT fk_files_melody FOREIGN KEY(melody) REFERENCES melodies (digest)
);
INSERT INTO "files" VALUES(1,0,'calm/0.krn','calm','calm/0.krn','98ccf168fb2bb8ab3460b3e86d8285b694951ce71679029c2c74f6145bb92c0d','[0]');
INSERT INTO "files" VALUES(1,1,'calm/2.krn','calm','calm/2.krn','43276f1e09e14d8b9488e8c5f096a9889420b3b2b732467d4879cf25031680ae','[1]');
INSERT INTO "files" VALUES(1,2,'calm/4.krn','calm','calm/4.krn','f31f9c9ec1ad043e5e500ed2e6a358ca0cf8cf8e7d104eb4d00408ff4e4ee2eb','[2]');
INSERT INTO "files" VALUES(1,3,'wild/1.krn','wild','wild/1.krn','c09ab89755dd88c6f544991ec5e2eb750df7e8c9849f037645debe475f75baad','[3]');
INSERT INTO "files" VALUES(1,4,'wild/3.krn','wild','wild/3.krn','8960024a51dbcafbbae483a9603af966832dae27492fd42647d84938bd595273','[4]');
INSERT INTO "files" VALUES(1,5,'wild/5.krn','wild','wild/5.krn','2a16e644d31b870496e2edcc0c8fbfe418be83b04f5b5d45dcba77d1383e0d25','[5]');
CREATE TABLE melodies (
	digest TEXT NOT NULL, 
	content BLOB NOT NULL, 
	CONSTRAINT pk_melodies PRIMARY KEY (digest)
);
INSERT INTO "melodies" VALUES('98ccf168fb2bb8ab3460b3e86d8285b694951ce71679029c2c74f6145bb92c0d',X'7801ADD13F0E403000C5E186440C0EE000069360F26F10441CC0E0FE27F17B5162AA084DBEBCB6AF4BDBD018E34123428C04393A2C58A1CE65A09F306384D627AD8307D42FC6D21F87379BE9953E4578C3D479AFAFBDEB4DFEE89EDE557FD4A0B634AFA0FD16054A9B19A97F558ABA1DF3AE1086');
INSERT INTO "melodies" VALUES('43276f1e09e14d8b9488e8c5f096a9889420b3b2b732467d4879cf25031680ae',X'7801ADD1390EC320004451E414A6F001720017AEBCA4F25658DEC40152F8FE27C91F1945AE405682F434C0D000D618934023C313396A8C7078435DC84CBF6087E61B56BFD67E1A417D63B8E93C7CF82CBEF9A0B0174C83F7FAB50FBDC93FBAD8BB0E5CA083FE4AA9758BDEABC817F49FCA0625B42F1F0D55109C');
INSERT INTO "melodies" VALUES('f31f9c9ec1ad043e5e500ed2e6a358ca0cf8cf8e7d104eb4d00408ff4e4ee2eb',X'7801E360606060026210E0016209205601620320B601620F200E0162901C3EEC0C947702621720760362101FC406D1AE40CC490003A549001E0E10C511505A034E3303253890309089D75F94CAE30B136AC8110A570BA00740F104C39640360C83E40C81D8088AF591F82071100600246D10B2');
INSERT INTO "melodies" VALUES('c09ab89755dd88c6f544991ec5e2eb750df7e8c9849f037645debe475f75baad',X'7801ADD1390A80400C85E1410B2D3C8007B0100BB7CAAD10373C8085F73F897F3088D588E8C04742DE3499F18D310EE4040811214787151B24B319C9170C98306B95B9CCBC07C42FCEDA9F9777ADF1555D02FF86D6BAD7D7DCF6267F644FEFDAB04005F9AB56495F43E6196224DA17D414A53A000851108C');
INSERT INTO "melodies" VALUES('8960024a51dbcafbbae483a9603af966832dae27492fd42647d84938bd595273',X'7801E360606060026210E0016209205601620320B601620F200E0162901C3EEC0494076117207685B241B43314B300697C18284D02F07080288E80D21A709A1928C18184814CBCFEA2541E5F9850438E50B882E2C80288ADA1B42594B602D220397D20D600622D2006C5A9211083C4406C100600DC4E1069');
INSERT INTO "melodies" VALUES('2a16e644d31b870496e2edcc0c8fbfe418be83b04f5b5d45dcba77d1383e0d25',X'7801E360606060026210E0016209205601620320B601620F200E0162901C3EEC0A94770662100DC26E50DA094AB303697C18284D02F07080288E80D21A709A1928C18184814CBCFEA2541E5F9850438E50B85A033D008A27106D01A52DA16C10DF0888B581581788F5A07C7D281B4403001691109A');
CREATE TABLE runs (
	sweep_id INTEGER NOT NULL, 
	scheduler TEXT, 
	queue TEXT, 
	needs JSON, 
	pace JSON, 
	seen_at DOUBLE NOT NULL, 
	CONSTRAINT pk_runs PRIMARY KEY (sweep_id), 
	CONSTRAINT fk_runs_sweep_id FOREIGN KEY(sweep_id) REFERENCES sweeps (id) ON DELETE CASCADE
);
CREATE TABLE studies (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	digest TEXT NOT NULL, 
	fold_count INTEGER NOT NULL, 
	seed INTEGER NOT NULL, 
	reader_version INTEGER NOT NULL, 
	method_version INTEGER NOT NULL, 
	CONSTRAINT uq_studies_digest UNIQUE (digest)
);
INSERT INTO "studies" VALUES(1,'2c0268380f348ce3e98d5d03e3f40058ffb9e8a183ad24145382bd7f7c63097a',6,0,10,1);
CREATE TABLE stylegrid_version (version_num TEXT NOT NULL);
INSERT INTO "stylegrid_version" VALUES('0002');
CREATE TABLE sweeps (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	study_id INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	grid JSON NOT NULL, 
	inputs TEXT NOT NULL, 
	provenance JSON NOT NULL, 
	facts JSON NOT NULL, 
	CONSTRAINT uq_sweeps_name UNIQUE (name), 
	CONSTRAINT fk_sweeps_study_id FOREIGN KEY(study_id) REFERENCES studies (id)
);
INSERT INTO "sweeps" VALUES(1,'scores',1,'done','2027-01-02 14:39:09.303684','{"points": [[0, 0.0], [1, 1.0]], "models": ["6", "ngrams+vertical@ad64a8fa0dad"], "classifiers": ["ridge"]}','d08104d54ef96817ea1cfd58d3ac8e8ceb1ea0162ba516378f7933259fa866b3 leave-one-out 0 1 1','{"settings": {"corpus": "scores", "name": null, "omega": "1,whole", "delta": null, "models": "6,ngrams+vertical", "classifiers": "ridge", "seed": 0, "folds": "leave-one-out", "repeats": 1, "keys": "auto", "part": null, "parts": "all"}, "command": "stylegrid sweep scores --omega 1,whole --models 6,ngrams+vertical --classifiers ridge --folds leave-one-out --parts all", "versions": {"python": "3.11.7", "stylegrid": "0.1.0", "numpy": "2.4.6", "numba": "0.68.1", "mido": "1.3.3", "scikit-learn": "1.9.1"}}','[{"file": "calm/0.krn", "tune": null, "title": "", "style": "calm", "group": null, "source": null, "track": 0, "channel": null, "track_name": "", "choice": "the first of like instruments, above the other parts (next best: staff 1)", "confidence": 0.922, "key": "F# major", "key_source": "estimate", "meter": "4/4", "bars": 2.0, "bar_numbers": [[1, 2]], "notes": 8, "repairs": [], "remarks": [], "copies": [], "skipped": null}, {"file": "calm/2.krn", "tune": null, "title": "", "style": "calm", "group": null, "source": null, "track": 0, "channel": null, "track_name": "", "choice": "above the other parts, the first of like instruments (next best: staff 1)", "confidence": 0.92, "key": "G major", "key_source": "estimate", "meter": "4/4", "bars": 2.0, "bar_numbers": [[1, 2]], "notes": 8, "repairs": [], "remarks": [], "copies": [], "skipped": null}, {"file": "calm/4.krn", "tune": null, "title": "", "style": "calm", "group": null, "source": null, "track": 0, "channel": null, "track_name": "", "choice": "above the other parts, moves by step, a varied line (next best: staff 1)", "confidence": 0.981, "key": "A major", "key_source": "estimate", "meter": "4/4", "bars": 2.0, "bar_numbers": [[1, 2]], "notes": 8, "repairs": [], "remarks": [], "copies": [], "skipped": null}, {"file": "calm/empty.mid", "tune": null, "title": "", "style": "calm", "group": null, "source": null, "track": null, "channel": null, "track_name": null, "choice": null, "confidence": null, "key": null, "key_source": null, "meter": null, "bars": null, "bar_numbers": [], "notes": null, "repairs": [], "remarks": [], "copies": [], "skipped": "is empty"}, {"file": "wild/1.krn", "tune": null, "title": "", "style": "wild", "group": null, "source": null, "track": 0, "channel": null, "track_name": "", "choice": "above the other parts, the first of like instruments (next best: staff 1)", "confidence": 0.924, "key": "G major", "key_source": "estimate", "meter": "4/4", "bars": 2.0, "bar_numbers": [[1, 2]], "notes": 8, "repairs": [], "remarks": [], "copies": [], "skipped": null}, {"file": "wild/3.krn", "tune": null, "title": "", "style": "wild", "group": null, "source": null, "track": 0, "channel": null, "track_name": "", "choice": "above the other parts, the first of like instruments (next best: staff 1)", "confidence": 0.921, "key": "E major", "key_source": "estimate", "meter": "4/4", "bars": 2.0, "bar_numbers": [[1, 2]], "notes": 8, "repairs": [], "remarks": [], "copies": [], "skipped": null}, {"file": "wild/5.krn", "tune": null, "title": "", "style": "wild", "group": null, "source": null, "track": 0, "channel": null, "track_name": "", "choice": "above the other parts, the first of like instruments (next best: staff 1)", "confidence": 0.922, "key": "G major", "key_source": "estimate", "meter": "4/4", "bars": 2.0, "bar_numbers": [[1, 2]], "notes": 8, "repairs": [], "remarks": [], "copies": [], "skipped": null}]');
CREATE TABLE tasks (
	id BIGINT NOT NULL, 
	sweep_id INTEGER NOT NULL, 
	omega INTEGER NOT NULL, 
	delta DOUBLE NOT NULL, 
	cells JSON NOT NULL, 
	attempts INTEGER NOT NULL, 
	losses INTEGER NOT NULL, 
	worker TEXT, 
	process INTEGER, 
	cause TEXT, 
	CONSTRAINT pk_tasks PRIMARY KEY (id), 
	CONSTRAINT fk_tasks_sweep_id FOREIGN KEY(sweep_id) REFERENCES sweeps (id) ON DELETE CASCADE
);
CREATE TABLE workers (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	jobs INTEGER NOT NULL, 
	refusals JSON NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (id)
);
CREATE INDEX ix_files_melody ON files (melody);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('studies',1);
INSERT INTO "sqlite_sequence" VALUES('sweeps',1);
COMMIT;
