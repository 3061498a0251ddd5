"""Both directions, on the samples beside this file, as each agent presents a command's output."""

import json

import pytest

from tests.support.secrets import samples


def numbered(text):
    return "\n".join(f"{number:6}→{line}" for number, line in enumerate(text.split("\n"), 1))


def in_json(text):
    return json.dumps({"output": f"{text}\n", "metadata": {"exit_code": 0}}, separators=(",", ":"))


def with_crlf(text):
    return text.replace("\n", "\r\n")


def by_command(sample):
    return sample.command[:40]


@pytest.mark.parametrize("presented", [str, numbered, in_json, with_crlf])
@pytest.mark.parametrize("sample", samples("secrets.txt"), ids=by_command)
def test_every_secret_goes(sample, presented):
    assert sample.left_in(sample.stored(presented)) == []


@pytest.mark.parametrize("presented", [str, numbered, with_crlf])
@pytest.mark.parametrize("sample", [*samples("secrets.txt"), *samples("ordinary.txt")], ids=by_command)
def test_all_else_stays(sample, presented):
    assert sample.lost_from(sample.stored(presented)) == []


@pytest.mark.parametrize("sample", samples("secrets.txt"), ids=by_command)
def test_json_stays_json(sample):
    assert json.loads(sample.stored(in_json).partition("\n")[2])["metadata"] == {"exit_code": 0}


@pytest.mark.parametrize("presented", [str, in_json])
@pytest.mark.parametrize("sample", samples("secrets.txt"), ids=by_command)
def test_a_second_pass_changes_nothing(sample, presented):
    command, _, output = (once := sample.stored(presented)).partition("\n")
    assert type(sample)(command, output, {}, []).stored() == once
