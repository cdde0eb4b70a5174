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
INSERT INTO "experiments" VALUES(1,1,1.0,'6','ridge@2','done','[10, 7]',8.33333333333333259318e-01,3.66666666666666696272e-01,0.875,1.0,NULL,X'011000EFFF02020000010100000202030100000102');
INSERT INTO "experiments" VALUES(1,1,1.0,'ngrams@614491e8b79d','ridge@2','done','[10, 7]',0.775,3.66666666666666696272e-01,0.84375,0.75,NULL,X'011000EFFF01040000010100010300030100000101');
INSERT INTO "experiments" VALUES(1,0,0.0,'6','ridge@2','done','[4, 4]',1.0,0.5,1.0,1.0,NULL,X'011000EFFF01010000010100000000010100000101');
INSERT INTO "experiments" VALUES(1,0,0.0,'ngrams@614491e8b79d','ridge@2','done','[4, 4]',1.0,0.5,1.0,1.0,NULL,X'011000EFFF01010000010100000000010100000101');
CREATE TABLE files (
	study_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	style TEXT NOT NULL, 
	card TEXT NOT NULL, 
	melody TEXT NOT NULL, 
	tested_in JSON NOT NULL, 
	source TEXT, 
	CONSTRAINT pk_files PRIMARY KEY (study_id, position), 
	CONSTRAINT fk_files_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT fk_files_melody FOREIGN KEY(melody) REFERENCES melodies (digest)
);
INSERT INTO "files" VALUES(1,0,'calm/00.mid','calm','calm/00.mid','1026a68d1536d032f279c1f0c43cd396ca1cd96fd02c5151c14361bd92474f41','[0]','a');
INSERT INTO "files" VALUES(1,1,'calm/01.mid','calm','calm/01.mid','111cf2793921a0a2c6b7b3023015d125e188b6fa0ee8e6e0bd52c3dd54688796','[1]','b');
INSERT INTO "files" VALUES(1,2,'calm/02.mid','calm','calm/02.mid','c92339e5b66bb69a53c2a4a45672bf108bbc4fd849b550750a81bd47ffb32af8','[0]','a');
INSERT INTO "files" VALUES(1,3,'calm/03.mid','calm','calm/03.mid','449f77224d3001e18c4be8e71795e8df11020bf2fa25cc41c39113f3c8e01c25','[1]','b');
INSERT INTO "files" VALUES(1,4,'wild/00.mid','wild','wild/00.mid','c692ef6aea11e3aebd9d0e47e3ebcd06e610f963d618cf184ad7fe302c2df56a','[1]','b');
INSERT INTO "files" VALUES(1,5,'wild/01.mid','wild','wild/01.mid','1c928cc3a4c8227141e8a83fe9add5678ea9d7173f441ea56ae1756447d988e1','[0]','a');
INSERT INTO "files" VALUES(1,6,'wild/02.mid','wild','wild/02.mid','d480be0c77425668ca3c2b8b8913c3d65b787d62abf4864097c22fa540c53a8a','[1]','b');
INSERT INTO "files" VALUES(1,7,'wild/03.mid','wild','wild/03.mid','89f5063b2b923db16406df07e331501a40ec6c2fdd8a4d76a5f351df2f563f63','[0]','a');
CREATE TABLE melodies (
	digest TEXT NOT NULL, 
	content BLOB NOT NULL, 
	CONSTRAINT pk_melodies PRIMARY KEY (digest)
);
INSERT INTO "melodies" VALUES('1026a68d1536d032f279c1f0c43cd396ca1cd96fd02c5151c14361bd92474f41',X'7801AD8ECD4AC34014854704112B88C545172221AB2E82F88350AD34A1B8D0BDA0186ACD9F74209D29495A1011F2683E828F90850B97E2133893390343A028E285E13BF7DC736F420821BE6FCF82ACB01DCBE62C4F6A11CFB3A0A09C4973468B682245C1198DA49852C633291649CA235A3C495DEF8EF324E22CCEA5A16F981E65E3A9D889EB8D94B244068569C830C8EB75E146139EC5F6C8B1FCC363C73A71AC03A19F5F1C8BCDD374B421FEDDA84B4F35B760084E4006767F49F263E94BFBB8D8572CAF14BD6BF006BC53243E780F868A0F8962F5085FDF5F47DF017B0DEA9C9EEBBCF68F906FFA5DEFBCDF3B3DEB0FDCE1C5D01DB4CC226679669903422A57F5EFE017B8E229BF056E2996DBE8DBE00E887F2F7791DB83AFEFBFE2EE1BF8D9A0CEE9B9CE6BFF03F9A65FB99B849055F1D6C4EBE0494FF6D297BA6D68D92FAFFFBDB6FC3B7F997C03DE9A6BE1');
INSERT INTO "melodies" VALUES('111cf2793921a0a2c6b7b3023015d125e188b6fa0ee8e6e0bd52c3dd54688796',X'780163606060888E562A482C2A51D25150CACF2B4E0533524A8B124B32F3F34082059925C9192046497E5E663288919B99975F046294A5E6E42767965482D860BDF1C5A9C9F97929C520019819C8629979F1B9403D29601D399979A9208540412466526231583B50343923BF284529564721DA5447C14847C100C8ACAED551C82BCDC989E5023A1D097838403811505A038D86C822931C50154650DA094A074169983CBA4930BE85838DADB5950D031C3880009C07661CB087F05F40E91F501A66364CFE01541C9DFE60CF0C348007094B400C8492F8655194627000DD614C00');
INSERT INTO "melodies" VALUES('c92339e5b66bb69a53c2a4a45672bf108bbc4fd849b550750a81bd47ffb32af8',X'78019D8ECD4AC3401485C78D823F9B2212C445C8CA45165614445B3AEE7459501042ADE924908174A624A92022E4D17C843E42972E5CF8089DC99CC118A2A21786EFCCB9F7DC19420809026F166685E7BB9E14795C89689E850597429B335EB0448B420ACEB4987221332D1EE354325E3C695D65C779CCA488726DD81D758F8BF15465A22A917211EB4165D6E424CCABB8725922B3C81BF96ED0EDFAEE89EF1E29FDFCE2BB629EA6A34DF5F75A5D5173B9032760021EFE42F2639D9A74796D4887E08DE1EB2D1880F786CB07C3921992183C061DB0F93BEB9F7DD36FE61DDAEB9FF72EFAF492D201692DFA595FFBEF08ACE1AD0D700BDC312C3BE02EB887FE3E7800BE61DF025C3668FD8F866FE79AF9C5A043085957671B476BA776B77DEDB7979DF8FF86F6BD7F715718956561');
INSERT INTO "melodies" VALUES('449f77224d3001e18c4be8e71795e8df11020bf2fa25cc41c39113f3c8e01c25',X'780163606060888E562A482C2A51D25150CACF2B4E0533524A8B124B32F3F34082059925C9192046497E5E663288919B99975F046294A5E6E42767965482D860BDF1C5A9C9F97929C520019819C8629979F1B9403D29601D399979A9208540412466526231583B50343923BF284529564721DA4447C14847C100C8ACAED551C82BCDC989E5023A1D097838403811505A038D86C832303841C561EAFD20FC8660A8384C9F04946F04A76D2C2DCC18A0C0010820CC1FF6302108CD0215E782D20FA0F217A0F40B38CD03D4C006C442500CA4C00097384C1E9D0600E79A4940');
INSERT INTO "melodies" VALUES('c692ef6aea11e3aebd9d0e47e3ebcd06e610f963d618cf184ad7fe302c2df56a',X'780163606060888E562A482C2A51D25150CACF2B4E0533524A8B124B32F3F34082059925C9192046497E5E663288919B99975F046294A5E6E42767965482D860BDF1C5A9C9F97929C520019819C8629979F1B9403D29601D399979A9208540412466526231583B50343923BF284529564721DA5847C14847C100C8ACAED551C82BCDC989E5023A1D097838403811505A038D86C83A41441BDC20F4812008CD2001A5EDA0B49183BD0D94E9E00065FCB06700837F509A132A7E01CAFF02A55FD8B301D5C901B110583D88C014814BC11900C7EE484F');
INSERT INTO "melodies" VALUES('1c928cc3a4c8227141e8a83fe9add5678ea9d7173f441ea56ae1756447d988e1',X'7801958EC14AC3401445070405D1951B112C43562EB2A80BB7CD406995E25610426893492403E94C49524144C8A7F9097E423FA24B17CEE4BD178201B10F8673EF9DB92F618CB130F43671597B3EF78CAEB256A4DB32AE95D12EDCA85AE64ED4462BE9C45A69533AF19A1546AAFACDE9B6BBAC3269745AB98076F433A5976BDB49DB46A174E61EDAB02793B86AEB3695B929532FF279783BF6F99DCFC756BF7FF85C6F8B223AB5FFDE9B0701E619992073A446DEFC93EC8FA11D33D8D53C023F9F802202AE12E04E02F90B7A24A33D97900FFC047322BD27526F228269309DDDCFE78BC54937AC1BD14D17B5621780FF461E09F0E7C0E60289DF69AED05F234740467BBE70CF6FBFC79C48F744EAED8333C6D8B13DC491D5EE38DFCFAC1D0CDD130FE90E961D10FC0072BE65B9');
INSERT INTO "melodies" VALUES('d480be0c77425668ca3c2b8b8913c3d65b787d62abf4864097c22fa540c53a8a',X'780163606060888E562A482C2A51D25150CACF2B4E0533524A8B124B32F3F34082059925C9192046497E5E663288919B99975F046294A5E6E42767965482D860BDF1C5A9C9F97929C520019819C8629979F1B9403D29601D399979A9208540412466526231583B50343923BF284529564721DA4C47C15847C100C8ACAED551C82BCDC989E5023A1D097838403811503A094A6BE0A01930418303446D430084760884D00742A1FC7008CD6087467340F946505A02CEB7B7737275756640020E60802400647EB387F0D91C20343B94E685D2FC50FA0B541D8C3E00E5BF80D217E07C39A04120CC0CC44240CC06A581141C10A306AE180F0300DFF951B9');
INSERT INTO "melodies" VALUES('89f5063b2b923db16406df07e331501a40ec6c2fdd8a4d76a5f351df2f563f63',X'780163606060888E562A482C2A51D25150CACF2B4E0533524A8B124B32F3F34082059925C9192046497E5E663288919B99975F046294A5E6E42767965482D860BDF1C5A9C9F97929C520019819C8629979F1B9403D29601D399979A9208540412466526231583B50343923BF284529564721DA5847C14847C100C8ACAED551C82BCDC989E5023A1D097838403811505A038D86C83A41441B7C20F4815008CD6004A5EDA0348783BD3394E9E00065FCB067000366289F174ABF808A7F81D207EC8580EAE480981988210053042683A00173B24743');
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
INSERT INTO "studies" VALUES(1,'8849c2c98c231f712da4294b932816ce21ad4e7cae804967052e1e8bbd08b106',2,0,11,1);
CREATE TABLE stylegrid_version (version_num TEXT NOT NULL);
INSERT INTO "stylegrid_version" VALUES('0003');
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
INSERT INTO "sweeps" VALUES(1,'tunes',1,'done','2027-01-04 15:51:07.775078','{"points": [[0, 0.0], [1, 1.0]], "models": ["6", "ngrams@614491e8b79d"], "classifiers": ["ridge@2"]}','0d32c395fa60e0eb77017b0f640593a39f8945bc7c68b0b3f65cf31229bcd0ee sources 0 1 1','{"settings": {"corpus": "tunes", "name": null, "omega": "1,whole", "delta": "1", "models": "6,ngrams", "classifiers": "ridge", "seed": 0, "folds": "sources", "repeats": 1, "keys": "auto", "part": null, "parts": "all"}, "command": "stylegrid sweep tunes --omega 1,whole --delta 1 --models 6,ngrams --classifiers ridge --folds sources --parts all", "versions": {"python": "3.11.7", "stylegrid": "0.2.0", "numpy": "2.4.6", "numba": "0.68.1", "mido": "1.3.3", "scikit-learn": "1.9.1"}, "passed_over": []}','[{"file": "calm/00.mid", "tune": null, "title": "", "style": "calm", "group": null, "source": "a", "track": 0, "channel": 0, "track_name": "", "choice": "the only pitched part", "confidence": 1.0, "key": "B major", "key_source": "estimate", "meter": "4/4", "bars": 4.0625, "bar_numbers": [[1, 5]], "notes": 13, "repairs": [], "remarks": ["overruled the key C major: the notes are in B major"], "split": null, "copies": [], "work": null, "held_out_with": "calm/00.mid", "skipped": null}, {"file": "calm/01.mid", "tune": null, "title": "", "style": "calm", "group": null, "source": "b", "track": 0, "channel": 0, "track_name": "", "choice": "the only pitched part", "confidence": 1.0, "key": "C major", "key_source": "file", "meter": "4/4", "bars": 2.0, "bar_numbers": [[1, 2]], "notes": 5, "repairs": [], "remarks": [], "split": null, "copies": [], "work": null, "held_out_with": "calm/01.mid", "skipped": null}, {"file": "calm/02.mid", "tune": null, "title": "", "style": "calm", "group": null, "source": "a", "track": 0, "channel": 0, "track_name": "", "choice": "the only pitched part", "confidence": 1.0, "key": "C major", "key_source": "file", "meter": "4/4", "bars": 3.625, "bar_numbers": [[1, 4]], "notes": 11, "repairs": [], "remarks": [], "split": null, "copies": [], "work": null, "held_out_with": "calm/02.mid", "skipped": null}, {"file": "calm/03.mid", "tune": null, "title": "", "style": "calm", "group": null, "source": "b", "track": 0, "channel": 0, "track_name": "", "choice": "the only pitched part", "confidence": 1.0, "key": "C major", "key_source": "file", "meter": "4/4", "bars": 2.0, "bar_numbers": [[1, 2]], "notes": 4, "repairs": [], "remarks": [], "split": null, "copies": [], "work": null, "held_out_with": "calm/03.mid", "skipped": null}, {"file": "calm/empty.mid", "tune": null, "title": "", "style": "calm", "group": null, "source": "a", "track": null, "channel": null, "track_name": null, "choice": null, "confidence": null, "key": null, "key_source": null, "meter": null, "bars": null, "bar_numbers": [], "notes": null, "repairs": [], "remarks": [], "split": null, "copies": [], "work": null, "held_out_with": null, "skipped": "is empty"}, {"file": "wild/00.mid", "tune": null, "title": "", "style": "wild", "group": null, "source": "b", "track": 0, "channel": 0, "track_name": "", "choice": "the only pitched part", "confidence": 1.0, "key": "C major", "key_source": "file", "meter": "4/4", "bars": 1.9375, "bar_numbers": [[1, 2]], "notes": 3, "repairs": [], "remarks": [], "split": null, "copies": [], "work": null, "held_out_with": "wild/00.mid", "skipped": null}, {"file": "wild/01.mid", "tune": null, "title": "", "style": "wild", "group": null, "source": "a", "track": 0, "channel": 0, "track_name": "", "choice": "the only pitched part", "confidence": 1.0, "key": "G major", "key_source": "estimate", "meter": "4/4", "bars": 4.4375, "bar_numbers": [[1, 5]], "notes": 10, "repairs": [], "remarks": ["overruled the key C major: the notes are in G major"], "split": null, "copies": [], "work": null, "held_out_with": "wild/01.mid", "skipped": null}, {"file": "wild/02.mid", "tune": null, "title": "", "style": "wild", "group": null, "source": "b", "track": 0, "channel": 0, "track_name": "", "choice": "the only pitched part", "confidence": 1.0, "key": "C major", "key_source": "file", "meter": "4/4", "bars": 2.3125, "bar_numbers": [[1, 3]], "notes": 6, "repairs": [], "remarks": [], "split": null, "copies": [], "work": null, "held_out_with": "wild/02.mid", "skipped": null}, {"file": "wild/03.mid", "tune": null, "title": "", "style": "wild", "group": null, "source": "a", "track": 0, "channel": 0, "track_name": "", "choice": "the only pitched part", "confidence": 1.0, "key": "C major", "key_source": "file", "meter": "4/4", "bars": 1.875, "bar_numbers": [[1, 2]], "notes": 3, "repairs": [], "remarks": [], "split": null, "copies": [], "work": null, "held_out_with": "wild/03.mid", "skipped": null}]');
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
