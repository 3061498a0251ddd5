import msgspec
import pytest

from anna_tui.context.features import call_features
from anna_tui.model.blocks import BlockFeatures, Exposure
from anna_tui.tools.classify import summarize
from anna_tui.tools.names import name_of


def bash(command):
    return summarize("Bash", {"command": command}, "/srv")


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("shell", {"command": ["bash", "-lc", "sed -n '1,80p' a.py"]}, ("read", "a.py", True)),
        ("exec", 'text(await tools.exec_command({cmd: "cat \\"/srv/a.py\\""}))', ("read", "a.py", False)),
        ("exec", 'for (const c of [{cmd: "cat a.py"}]) await tools.exec_command(c)', ("read", "a.py", False)),
        (
            "exec",
            'tools.apply_patch("*** Begin Patch\\n*** Update File: b.py\\n@@")',
            ("edit", "b.py", False),
        ),
        ("exec", 'tools.apply_patch(made("*** Update File: b.py\\n"))', ("edit", "b.py", False)),
        ("exec_command", {"cmd": "head -5 a.py", "workdir": "/srv/api"}, ("read", "api/a.py", True)),
        ("Read", {"file_path": "/srv/a.py", "limit": 5}, ("read", "a.py", True)),
        ("Bash", {"command": "cat a.py > b.py"}, ("edit", "b.py", False)),
        ("Bash", {"command": "cat a.py b.py"}, ("shell", None, False)),
        ("Bash", {"command": "cat a.py | head > a.log"}, ("shell", None, False)),
        ("Grep", {"pattern": "x", "path": "src"}, ("search", None, False)),
    ],
)
def test_calls_are_understood_whichever_agent_makes_them(tool, arguments, expected):
    call = summarize(tool, arguments, "/srv")
    assert (call.activity, call.path, call.partial) == expected


def test_a_path_from_the_home_is_the_same_file():
    assert summarize("Bash", {"command": "cd ~/shop && cat a.py"}, "/home/dev/shop").path == "a.py"


def test_a_program_that_is_not_spelled_out_goes_by_the_tool():
    assert bash("$EDITOR x").command_name == "Bash"


@pytest.mark.parametrize(
    "wrapper",
    [
        "",
        "timeout 5",
        "uv run --frozen",
        "sudo -u dev",
        "ssh -p 22 db",
        "docker exec -u root db",
        "kubectl exec db --",
    ],
)
def test_no_wrapper_hides_a_secret(wrapper):
    found = [
        bash(f"{wrapper} {command}").exposure for command in ("env", "cat .env", "gh auth token", "ls .env")
    ]
    assert found == [Exposure.CREDENTIALS, Exposure.CREDENTIALS, Exposure.SECRET, None]


@pytest.mark.parametrize(
    ("command", "exposure"),
    [
        ('API_TOKEN=$(vault read x); echo "$API_TOKEN"', Exposure.SECRET),
        ("docker exec db sh -c 'echo $DB_PASSWORD'", Exposure.SECRET),
        ("python -c 'import secrets; print(secrets.token_hex())'", Exposure.SECRET),
        ("su dev -c 'cat < .env'", Exposure.CREDENTIALS),
        ("cat > .env <<E\nA=1\nE", Exposure.CREDENTIALS),
        ("git commit -m 'Ignore .env; cat .env'", None),
    ],
)
def test_what_a_command_exposes(command, exposure):
    assert bash(command).exposure == exposure


def test_a_secret_is_not_kept_as_a_file_or_a_name():
    features = call_features(bash("DB_PASSWORD=tr0ub4dor3xyz; $DB_PASSWORD > $DB_PASSWORD.py"), "")
    assert "tr0ub4dor3xyz" not in repr(features)


@pytest.mark.parametrize(
    ("tool", "stored", "name", "edited"),
    [
        ("Bash", '{"label":"uv run --frozen pytest -q","activity":"shell"}', "pytest", ()),
        ("Edit", '{"label":"a, b.py","activity":"edit","path":"a, b.py"}', "Edit", ("a, b.py",)),
        (
            "exec",
            '{"label":"a.py, b.py, c…","activity":"edit","path":"a.py"}',
            "apply_patch",
            ("a.py", "b.py"),
        ),
        ("Bash", '{"label":"text not stored","activity":"shell"}', "Bash", ()),
    ],
)
def test_features_that_an_earlier_release_stored_still_read(tool, stored, name, edited):
    features = msgspec.json.decode(stored, type=BlockFeatures)
    assert (name_of(tool, features), features.edited_files) == (name, edited)
