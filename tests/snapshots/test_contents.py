"""What a snapshot holds, and what it leaves out."""

import base64
import multiprocessing
import os
import random
import shutil
import subprocess
import time
from operator import attrgetter

import pytest

from anna_tui.model.snapshots import EXECUTABLE_MODE, LINK_MODE, Omission
from anna_tui.snapshots.omissions import LARGEST_FILE
from anna_tui.snapshots.store import ObjectStore

pytestmark = pytest.mark.slow


def test_a_step_has_the_files_added_changed_and_deleted(repo):
    repo.write({"old.txt": "old\n", "same.txt": "same\n"})
    assert repo.changes_by("echo two >> calc.py; rm old.txt; mkdir -p a/b; echo new > a/b/new.txt") == {
        "a/b/new.txt": "added",
        "calc.py": "modified",
        "old.txt": "deleted",
    }
    assert repo.changes_by("touch calc.py") == {}


def test_changes_of_the_same_size_within_one_second_are_all_seen(repo):
    for number in range(10):
        repo.write({"calc.py": f"{number}\n"})
        assert repo.files() == {"calc.py": f"{number}\n".encode()}


def test_a_file_in_a_folder_that_was_empty_is_seen(repo):
    (repo.top / "a" / "b").mkdir(parents=True)
    time.sleep(0.05)
    assert repo.changes_by("echo x > a/b/x") == {"a/b/x": "added"}


def test_files_folders_and_links_may_take_each_others_place(repo):
    assert repo.changes_by("rm calc.py; mkdir calc.py; echo x > calc.py/x") == {
        "calc.py": "deleted",
        "calc.py/x": "added",
    }
    assert repo.changes_by("mv calc.py real; ln -s real calc.py") == {
        "calc.py": "added",
        "calc.py/x": "deleted",
        "real/x": "added",
    }
    assert repo.changes_by("rm calc.py; mkfifo calc.py") == {}
    assert repo.left_out() == {"calc.py": Omission.UNREADABLE}


def test_links_are_not_followed_and_modes_are_kept(repo, home, tmp_path):
    (home / "private.txt").write_text("outside\n")
    repo.changes_by("ln -s ../private.txt out; ln -s .. up; ln -s nowhere broken")
    assert repo.changes_by("chmod +x calc.py") == {"calc.py": "modified"}
    tree = repo.take().tree
    assert repo.files() == {"calc.py": b"one\n", "out": b"../private.txt", "up": b"..", "broken": b"nowhere"}
    assert {entry.mode for entry in repo.store.entries(tree).values()} == {EXECUTABLE_MODE, LINK_MODE}
    repo.store.lay_out(tree, tmp_path / "copy")
    assert os.access(tmp_path / "copy" / "calc.py", os.X_OK)
    assert str((tmp_path / "copy" / "broken").readlink()) == "nowhere"


def test_odd_names_are_taken_literally(repo, tmp_path):
    names = ["a b", "new\nline", "tab\t", "-rf", ":(top)x", ":!y", "*", "[a]", 'q"\\', "é", "HEAD", "git~1"]
    files = {name: os.fsencode(name) + b"\n" for name in [*names, os.fsdecode(b"\xff\xfe"), ":d/e"]}
    before = repo.take()
    repo.write(files)
    after = repo.take()
    assert repo.files(after) == {"calc.py": b"one\n", **files}
    assert after.head == repo.git("rev-parse", "main")
    diffs = repo.store.diffs(repo.store.changes(before, after))
    assert diffs.keys() == files.keys() and diffs["*"] == "@@ -0,0 +1 @@\n+*\n"
    repo.store.lay_out(after.tree, tmp_path)
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


def test_attributes_and_settings_change_no_byte(repo, home, tmp_path):
    repo.git("config", "--global", "core.autocrlf", "true")
    repo.git("config", "filter.shout.clean", f"touch {home}/filtered; tr a-z A-Z")
    files = {
        ".gitattributes": b"* text=auto eol=crlf ident filter=shout\n*.u working-tree-encoding=UTF-16\n",
        "dos.txt": b"a\r\nb\r\n",
        "mixed.txt": b"a\r\nb\n$Id: kept $\n",
        "wide.u": "wide\n".encode("utf-16"),
        "calc.py": b"one\n",
    }
    repo.write(files)
    assert repo.files() == files
    repo.store.lay_out(repo.take().tree, tmp_path)
    assert {name: (tmp_path / name).read_bytes() for name in files} == files
    assert not (home / "filtered").exists()


def test_every_source_of_ignore_rules_is_followed_and_what_it_hides_is_recorded(repo, home):
    repo.write({".gitignore": "build/\n", "build/a/b.o": "", "x.log": "", "x.swp": "", "x.tmp": ""})
    assert repo.left_out() == {"build/": Omission.IGNORED}
    repo.write({".git/info/exclude": "*.log\n", "../.config/git/ignore": "*.swp\n"})
    assert repo.left_out().keys() == {"build/", "x.log", "x.swp"}
    (home / "ignores").write_text("*.tmp\n")
    repo.git("config", "--global", "core.excludesFile", "~/ignores")
    assert repo.left_out().keys() == {"build/", "x.log", "x.tmp"}
    assert repo.files().keys() == {".gitignore", "calc.py", "x.swp"}


def test_tracked_files_that_match_an_ignore_rule_are_kept(repo):
    repo.write({".gitignore": "build/\n*.py\n", "build/kept.txt": "a\n", "build/junk": ""})
    assert repo.changes_by("git add -f build/kept.txt") == {}
    assert repo.files().keys() == {".gitignore", "calc.py", "build/kept.txt"}
    assert repo.changes_by("echo b > calc.py; rm build/kept.txt") == {
        "build/kept.txt": "deleted",
        "calc.py": "modified",
    }
    assert repo.changes_by("git checkout build/kept.txt") == {"build/kept.txt": "added"}
    assert repo.changes_by("git rm -f build/kept.txt") == {"build/kept.txt": "deleted"}


def test_a_file_that_comes_into_view_or_leaves_it_is_neither_added_nor_deleted(repo):
    repo.write({".gitignore": "data/\n", "data/results.csv": "precious\n", "notes.txt": "mine\n"})
    assert repo.changes_by("echo notes.txt > .gitignore") == {".gitignore": "modified"}
    assert repo.files().keys() == {".gitignore", "calc.py", "data/results.csv"}


def test_secret_files_are_left_out_even_if_tracked(repo, folder):
    secrets = [
        ".env",
        "api/.env.local",
        "id_ed25519",
        "tls/server.pem",
        ".npmrc",
        "prod.tfstate",
        ".ssh/work",
    ]
    repo.write(dict.fromkeys(secrets, "hunter2\n") | {".env.example": "KEY=\n", "id_ed25519.pub": "public\n"})
    repo.commit()
    assert repo.left_out() == dict.fromkeys(secrets, Omission.SECRET)
    assert repo.files().keys() == {"calc.py", ".env.example", "id_ed25519.pub"}
    assert b"hunter2" not in repo.stored_bytes()


def test_backups_of_secret_files_and_keys_under_any_name_are_left_out(repo):
    backups = ["credentials.json.bak", ".env~", "#.env#", "tls/.server.key.swp", "id_rsa.old", ".npmrc.orig"]
    backups += ["secrets copy.yaml", "credentials (1).json", "secrets_backup.toml", "prod.env.20260101"]
    others = dict.fromkeys(["calc.py.bak", "token_new.py", "secret_newer", "Makefile"], "plain\n")
    repo.write(dict.fromkeys(backups, "hunter2\n") | others)
    repo.write({"ci/deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2\n"})
    assert repo.left_out() == dict.fromkeys([*backups, "ci/deploy"], Omission.SECRET)
    assert b"hunter2" not in repo.stored_bytes()


KEY, TOKEN = "q7Zp2Lx9Vw4Rk8Tn3Bv6", "ghp_" + "Zk3Vq9Xw2Lp7Rn4Tb8Yc5Hd1Jf6Gm0Sa2Qe9"


@pytest.mark.parametrize("ignored", [".env\n", ""])
@pytest.mark.parametrize(
    "script",
    [
        "cp .env notes.txt",
        "mv .env notes.txt",
        "cp .env .env.example",
        "grep API .env | cut -d= -f2 >> calc.py",
        "tar cf settings.tar .env",
        "env > notes.txt",
        f"echo 'TOKEN = \"{TOKEN}\"' >> calc.py",
    ],
)
def test_a_secret_that_gets_into_an_ordinary_file_stays_out(repo, script, ignored, monkeypatch):
    monkeypatch.setenv("DEPLOY_PASSWORD", f"{KEY}2")
    repo.write({".gitignore": ignored, ".env": f"DEBUG=1\nAPI_KEY={KEY}\n"})
    assert repo.changes_by(f"{script}; echo plain > other.txt") == {"other.txt": "added"}
    assert [why for path, why in repo.left_out().items() if path != ".env"] == [Omission.SECRET]
    assert KEY.encode() not in repo.stored_bytes() and TOKEN.encode() not in repo.stored_bytes()


def left_out_by_another_run(repo):
    with multiprocessing.get_context("spawn").Pool(1) as process:
        return {each.path: each.reason for each in process.apply(repo.store.take, [repo.top]).left_out}


@pytest.mark.parametrize("is_seen_moving", [True, False])
@pytest.mark.parametrize(
    ("name", "text", "script"),
    [
        (".env", f"API_KEY={KEY}\n", "mv .env notes.txt; echo 'Buy milk.' >> notes.txt"),
        (".env", f"API_KEY={KEY}\n", "cut -d= -f2 .env > notes.txt; echo API_KEY=rotated > .env"),
        (".env", "DEBUG=1\nDB_PASSWORD=postgres\n", "mv .env notes.txt"),
        ("credentials.json", f'{{"password": "#{KEY}"}}', "cp credentials.json notes.txt; rm *.json"),
        (".env", f"API_KEY={KEY}\n", "tar cf notes.txt .env; rm .env"),
    ],
    ids=["moved", "rotated", "plain word", "deleted", "archived"],  # pytest puts the id in the environment
)
def test_a_later_run_knows_a_secret_whose_file_is_gone(repo, folder, name, text, script, is_seen_moving):
    repo.write({name: text})
    repo.take()
    subprocess.run(script, shell=True, cwd=repo.top, check=True)
    if is_seen_moving:
        repo.take()
    assert left_out_by_another_run(repo)["notes.txt"] is Omission.SECRET
    on_disk = b"".join(each.read_bytes() for each in folder.path.rglob("*") if each.is_file())
    assert not any(secret.encode() in on_disk + repo.stored_bytes() for secret in (KEY[:8], "postgres"))
    repo.write({"notes.txt": f"DEBUG=1\n{KEY[:-1]} is only like it.\n"})
    assert "notes.txt" not in left_out_by_another_run(repo)


def test_a_later_run_knows_a_secret_that_came_from_the_environment(repo, monkeypatch):
    monkeypatch.setenv("DEPLOY_PASSWORD", KEY)
    assert repo.changes_by("echo Logging in with $DEPLOY_PASSWORD > out.log") == {}
    monkeypatch.delenv("DEPLOY_PASSWORD")
    assert left_out_by_another_run(repo) == {"out.log": Omission.SECRET}


def test_an_environment_file_that_was_renamed_before_any_snapshot_is_left_out(repo):
    repo.write({"notes.txt": f"# Local\r\nDEBUG=1\r\n\r\nexport API_KEY={KEY}\r\n"})
    repo.write({"versions": f"COMMIT={'3fa9c1d7' * 5}\n", "template": "API_KEY=\nDB_PASSWORD=postgres\n"})
    assert repo.left_out() == {"notes.txt": Omission.SECRET}


def test_a_file_comes_back_into_the_snapshots_when_its_secret_is_gone(repo):
    repo.write({".env": f"API_KEY={KEY}\n", "calc.py": f"key = '{KEY}'\n"})
    assert repo.files() == {}
    repo.write({"calc.py": "key = None\n"})
    assert repo.files() == {"calc.py": b"key = None\n"}


def test_a_password_that_is_a_common_word_keeps_out_only_a_whole_copy(repo):
    repo.write({".env": "DEBUG=1\nDB_PASSWORD=postgres\n"})
    script = "cp .env notes.txt; echo 'Set DB_PASSWORD=postgres' > README.md"
    assert repo.changes_by(script) == {"README.md": "added"}


def test_what_an_ordinary_file_of_head_has_is_no_secret(repo):
    repo.git("config", "grep.lineNumber", "true")
    repo.git("config", "color.ui", "always")
    repo.write(
        {".env.example": f"API_KEY={KEY}\nDB_PASSWORD=postgres\n", "prod.env": f"API_KEY=x{KEY[::-1]}\n"}
    )
    repo.commit()
    repo.nested("lib", {"test_tokens.py": f"FAKE = '{TOKEN}'\n"})
    script = (
        "cp .env.example .env; cp .env notes.txt; cp prod.env prod.txt; echo '# more' >> lib/test_tokens.py"
    )
    assert repo.changes_by(script) == {"notes.txt": "added", "lib/test_tokens.py": "modified"}


def test_a_certificate_is_no_secret(repo):
    body = base64.b64encode(random.Random(1).randbytes(48)).decode()
    repo.write({"ca.pem": f"-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n"})
    assert repo.changes_by("cp ca.pem ca.crt") == {"ca.crt": "added"}


def test_examples_of_tokens_are_kept(repo):
    examples = "AKIA" + "IOSFODNN7EXAMPLE ghp_" + "x" * 36 + " sk-ant-your-api-key-goes-right-here"
    assert repo.changes_by(f"echo {examples} > README.md") == {"README.md": "added"}


def test_a_file_that_grows_too_large_is_left_out_and_not_deleted(repo):
    assert repo.changes_by(f"truncate -s {LARGEST_FILE + 1} calc.py") == {}
    [large] = repo.take().left_out
    assert (large.path, large.reason, large.size) == ("calc.py", Omission.LARGE, LARGEST_FILE + 1)
    assert repo.files() == {}
    assert repo.changes_by("echo small > calc.py") == {}
    assert repo.files() == {"calc.py": b"small\n"}


def test_the_files_of_a_folder_that_is_closed_are_not_deleted(repo, monkeypatch):
    def closed(function):  # a mode would not keep root out
        def refuse(path, **options):
            if f"{repo.top}/private/" in str(path):
                raise PermissionError
            return function(path, **options)

        return refuse

    repo.write({"private/a.txt": "a\n"})
    before = repo.take()
    (repo.top / "private").chmod(0o700)
    for function in (os.scandir, os.lstat):
        monkeypatch.setattr(os, function.__name__, closed(function))
    assert repo.store.changes(before, repo.take()) == []
    assert repo.left_out() == {"private/": Omission.UNREADABLE}


def test_of_an_lfs_file_only_the_size_and_time_are_noted(repo):
    repo.write({".gitattributes": "*.psd filter=lfs diff=lfs merge=lfs -text\n", "art/logo.psd": "layers"})
    [logo] = repo.take().left_out
    assert (logo.path, logo.reason, logo.size) == ("art/logo.psd", Omission.LFS, 6)
    assert logo.modified == (repo.top / logo.path).stat().st_mtime
    assert "art/logo.psd" not in repo.files()


def test_a_store_inside_the_tree_is_left_out(repo):
    repo.store = ObjectStore(repo.top / ".anna" / "shop")
    assert repo.take().tree == repo.take().tree
    assert repo.left_out() == {".anna/shop/": Omission.EXCLUDED}


def test_nested_repositories_give_their_files_under_their_own_rules(repo):
    repo.write({".gitignore": "*.md\n"})
    repo.nested("vendor/lib", {".gitignore": "*.o\n", "README.md": "lib\n"}).write({"a.o": ""})
    repo.nested("fresh", {}).write({"draft.txt": "no commit yet\n"})
    assert repo.files().keys() == {
        *(".gitignore", "calc.py", "fresh/draft.txt", "vendor/lib/.gitignore", "vendor/lib/README.md")
    }
    assert repo.changes_by("echo more >> vendor/lib/README.md; echo two >> calc.py") == {
        "calc.py": "modified",
        "vendor/lib/README.md": "modified",
    }
    assert repo.changes_by("rm -rf fresh/.git") == {}
    assert (repo.top / "vendor/lib/.git").is_dir()


def test_a_submodule_gives_its_files(repo, other_repo):
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(other_repo.top), "blog")
    repo.commit()
    assert repo.changes_by("echo more >> blog/post.md") == {"blog/post.md": "modified"}
    assert repo.changes_by("git submodule deinit -f blog") == {"blog/post.md": "deleted"}


def test_a_broken_nested_repository_is_left_out_and_stops_nothing(repo):
    repo.write({"lost/.git": "gitdir: /nowhere\n", "lost/a.txt": "a\n"})
    assert repo.changes_by("echo two >> calc.py") == {"calc.py": "modified"}
    assert repo.left_out() == {"lost/": Omission.UNREADABLE}


def test_each_worktree_has_its_own_snapshots(repo):
    repo.git("worktree", "add", "-b", "side", "trees/side")
    side = repo.top / "trees" / "side"
    assert repo.changes_by("echo side > trees/side/calc.py") == {}
    snapshot = repo.store.take(side)
    assert (repo.files(snapshot), snapshot.branch) == ({"calc.py": b"side\n"}, "side")
    assert (repo.files(), repo.take().branch) == ({"calc.py": b"one\n"}, "main")


def test_head_follows_commits_and_resets(repo):
    for command in ("commit --allow-empty -m More", "pack-refs --all", "reset HEAD~", "checkout -b side"):
        time.sleep(0.05)
        repo.take(), repo.take()
        repo.git(*command.split())
        expected = repo.git("rev-parse", "HEAD"), repo.git("branch", "--show-current")
        assert attrgetter("head", "branch")(repo.take()) == expected


def test_head_is_recorded_also_when_detached_or_unborn(repo):
    repo.git("checkout", "--detach")
    assert (repo.take().head, repo.take().branch) == (repo.git("rev-parse", "HEAD"), None)
    repo.git("checkout", "--orphan", "new")
    assert (repo.take().head, repo.take().branch) == (None, "new")


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_a_snapshot_has_what_git_lists(repo, seed):
    chance = random.Random(seed)
    rules = ["*.o", "a/", "b", "!x.o", "/c", "*", "!*/", "a/**/x.o", ""]
    for _ in range(40):
        parts = chance.choices(["a", "b", "c"], k=chance.randrange(3))
        path = repo.top.joinpath(*parts, chance.choice(["a", "b", "x.o", "y.o", "z", ".gitignore"]))
        if path.is_dir():
            shutil.rmtree(path)
        elif not any(parent.is_file() for parent in path.parents):
            repo.write({path: "\n".join(chance.sample(rules, 2))})
            if chance.random() < 0.2:
                repo.git("add", "-f", str(path))
        time.sleep(chance.choice([0, 0.03]))
        listed = (repo.top / name for name in repo.git("ls-files", "-co", "--exclude-standard").split())
        expected = {str(file.relative_to(repo.top)): file.read_bytes() for file in listed if file.is_file()}
        assert repo.files() == expected
