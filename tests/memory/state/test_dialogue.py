from anna_tui.memory.state.dialogue import uses_in
from anna_tui.model.blocks import BlockFeatures, Content, StoredBlock
from anna_tui.model.parts import Kind, Role


def test_calls_that_share_an_id_get_their_own_results():
    kinds = [Kind.TOOL_CALL, Kind.MESSAGE, Kind.TOOL_CALL, Kind.TOOL_CALL, Kind.TOOL_RESULT, Kind.TOOL_RESULT]
    moments = [
        StoredBlock(
            number,
            str(number),
            0,
            kind,
            Role.USER,
            "read_file",
            "read_file",
            BlockFeatures(),
            Content("", ""),
        )
        for number, kind in enumerate(kinds)
    ]
    pairs = [(use.call.number, use.result and use.result.number) for use in uses_in(moments)]
    assert pairs == [(0, None), (2, 4), (3, 5)]
