"""Plug-in packages for tests."""

import textwrap


def write_plugin(folder, source, descriptors=(), classifiers=()):
    """Make `folder` a package with these entry points, and return the environment that finds it."""
    info = folder / "testplugin-1.0.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (folder / "testplugin.py").write_text(textwrap.dedent(source))
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: testplugin\nVersion: 1.0\n")
    lines = []
    for group, names in [("descriptors", descriptors), ("classifiers", classifiers)]:
        lines += [f"[stylegrid.{group}]", *(f"{name} = testplugin:{name}" for name in names)]
    (info / "entry_points.txt").write_text("\n".join(lines))
    return {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
