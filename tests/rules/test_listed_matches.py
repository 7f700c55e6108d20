"""What the rules of a listed pack match."""

from reproof.engine.scanner import Scanner
from tests.support import check, repository


def with_pack(match):
    return f"""
        --- reproof.toml
        packs = ["lab.toml"]
        --- lab.toml
        id = "lab"
        [[rules]]
        id = "old"
        message = "This is old."
        match = {{ {match} }}"""


def test_calls_through_aliases_and_reexports():
    check("lab:old", with_pack('call = "lab.data.load_legacy"') + """
        --- lab/__init__.py
        from .data import load_legacy as load
        --- lab/data.py
        def load_legacy(): ...
        def again(): return load_legacy()
                            ^^^^^^^^^^^
        --- use.py
        import lab, lab.data as d
        from lab.data import load_legacy as old
        lab.data.load_legacy(), d.load_legacy(), old(), lab.load()
        ^^^^^^^^^^^^^^^^^^^^
                                ^^^^^^^^^^^^^
                                                 ^^^
                                                        ^^^^^^^^
        saved = d.load_legacy
        saved()  # old()
        ^^^^^
        def shadowed(old):
            return old(), other.load_legacy(), "old()"
        --- star.py
        from lab.data import *
        load_legacy()
        ^^^^^^^^^^^
        --- own.py
        import lab
        def load_legacy(): ...
        load_legacy()
    """)  # fmt: skip


def test_a_call_of_a_built_in():
    check("lab:old", with_pack('call = "eval"') + """
        --- use.py
        eval("1"), model.eval()
        ^^^^
    """)  # fmt: skip


def test_imports():
    check("lab:old", with_pack('import = "lab.data"') + """
        --- use.py
        import lab, lab.database, lab.data.old
                                  ^^^^^^^^^^^^
        from lab import data
             ^^^
        --- lab/__init__.py
        from . import data
             ^
    """)  # fmt: skip


def test_dependencies():
    check("lab:old", with_pack('dependency = "Old_Tools"') + """
        --- requirements.txt
        old.tools==1.0
        ^^^^^^^^^^^^^^
        old-tools-extra
    """)  # fmt: skip


def test_files():
    check("lab:old", with_pack('file = "*.pkl"') + """
        --- models/a.pkl
        x
        ^
        --- models/a.pkl.txt
    """)  # fmt: skip


def test_only_files_that_can_hold_the_call_are_parsed_for_it(tmp_path):
    pack = 'id = "lab"\n[[rules]]\nid = "old"\nmessage = "Old."\nmatch = { call = "lab.load" }\n'
    files = {"reproof.toml": 'packs = ["lab.toml"]\n', "lab.toml": pack, "a.py": "import lab\n", "b.py": "import os\n"}
    scanner = Scanner(repository(tmp_path, files))
    scanner.scan()
    assert [path for path, reader in scanner.readings.parsed if reader == "calls"] == ["a.py"]
