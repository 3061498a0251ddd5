import pytest

from anna_tui.model.tools import Stop
from anna_tui.tools.outcome import read_result


@pytest.mark.parametrize("opening", ["", "Command: /bin/zsh -lc 'go test ./...'\n"])
def test_a_command_that_is_still_running_lacks_its_end(opening):
    result = read_result(f"{opening}Chunk ID: 1\nProcess running with session ID 7\nOutput:\nok\n", False)
    assert (result.output, result.jobs, result.lacks_end) == ("ok\n", ("7",), True)


@pytest.mark.parametrize(
    "text",
    ["Wall time: 3.0 seconds\naborted by user", "Script terminated\nWall time 3.0 seconds\nOutput:\nok"],
)
def test_an_interrupted_command_may_have_done_its_work(text):
    result = read_result(text, False)
    assert (result.stop, result.never_ran) == (Stop.INTERRUPTED, False)


@pytest.mark.parametrize(
    ("text", "failed"),
    [("1\t# This requires approval", False), ("Exit code 1\nDeploying requires approval", True)],
)
def test_a_programs_own_words_are_no_refusal(text, failed):
    assert read_result(text, failed).stop is None


def test_a_script_that_prints_a_session_id_has_left_its_command_running():
    output = "    Checking shop v0.1.0\n\nSESSION_ID=71620"
    assert read_result(f"Script completed\nWall time 1.0 seconds\nOutput:\n{output}", False).jobs == (
        "71620",
    )
    assert read_result(output, False).jobs == ()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("red\n\nCommand exited with code 3", ("red", 3, True, False)),
        ("Command aborted", ("", None, True, True)),
        ("its own words:\nCommand aborted", ("its own words:\nCommand aborted", None, False, False)),
    ],
)
def test_pis_footer_stands_after_a_blank_line_and_marks_a_failure(text, expected):
    result = read_result(text, failed=False)
    assert (result.output, result.exit_code, result.failed, result.terminated) == expected
