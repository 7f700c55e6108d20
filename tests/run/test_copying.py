import pytest

from reproof.run.copying import copy_project
from reproof.workspace.listing import Lister
from tests.support import git, repository, write


@pytest.fixture
def copy(tmp_path):
    def make(root, **options):
        tree = Lister(str(root)).tree({})
        return copy_project(str(root), tree, tmp_path / "copy", lambda: None, **{"history": True, **options})

    return make


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in paths if ".git" not in path.parts)


def test_the_copy_has_uncommitted_work_and_tags_but_no_hook_config_or_secret(root, copy):
    repository(root, {".gitignore": "data/\n", "a.py": "", "gone.py": "", "data/big": ""})
    git(root, "tag", "-a", "-m", "Release", "v1")
    git(root, "config", "remote.origin.url", "https://me:secret@git.example.org/x")
    write(root, {"new.py": "", ".env": "KEY=1", ".git/hooks/post-checkout": "", "venv/pyvenv.cfg": ""})
    (root / "gone.py").unlink()
    project = copy(root).project
    assert files_in(project) == [".gitignore", "a.py", "new.py"]
    assert git(project, "describe") == "v1\n"
    assert git(project, "status", "--short") == " D gone.py\n?? new.py\n"
    assert not (project / ".git/hooks").exists()
    assert "remote" not in git(project, "config", "--local", "--list")


def test_ignored_files_come_on_request_but_never_an_environment(root, copy):
    repository(root, {".gitignore": "data/\n.env\n.venv\n", "data/a/big": "", ".env": "", ".venv/pyvenv.cfg": ""})
    assert files_in(copy(root, ignored=True).project) == [".gitignore", "data/a/big"]


def test_a_subfolder_comes_with_the_rest_of_its_repository(root, copy):
    repository(root, {"shared/a.py": "", "app/b.py": ""})
    made = copy(root / "app")
    assert (made.project, files_in(made.top)) == (made.top / "app", ["app/b.py", "shared/a.py"])


def test_an_untracked_folder_comes_alone(root, copy):
    write(repository(root, {"other.py": ""}), {"app/b.py": ""})
    made = copy(root / "app")
    assert (files_in(made.top), made.has_history) == (["b.py"], False)


@pytest.mark.parametrize(
    "making",
    [("worktree", "add", "--detach"), ("clone", "--shared", "."), ("clone", "--no-local", "--depth=1", ".")],
    ids=["worktree", "borrowed objects", "shallow"],
)
def test_other_kinds_of_checkout_get_a_history_of_their_own(root, tmp_path, copy, making):
    repository(root, {"a.py": ""})
    git(root, "commit", "--allow-empty", "-m", "Second")
    git(root, "tag", "v2")
    git(root, *making, tmp_path / "checkout")
    project = copy(tmp_path / "checkout").project
    root.rename(tmp_path / "moved")
    assert git(project, "describe", "--tags", "--dirty") == "v2\n"
    git(project, "fsck")


def test_a_repository_with_no_commit(root, copy):
    git(write(root, {"a.py": ""}), "init")
    assert git(copy(root).project, "status", "--short") == "?? a.py\n"


def test_a_checked_out_submodule_is_copied(root, tmp_path, copy):
    library = repository(tmp_path / "library", {"lib.py": ""})
    git(repository(root, {}), "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor")
    assert files_in(copy(root).project) == [".gitmodules", "vendor/lib.py"]
