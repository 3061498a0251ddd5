from anna_tui.service.context.compactions import audit_lines, audits_of
from tests.support.clients import ClaudeCode
from tests.support.transcripts import ClaudeLog, CodexLog


async def test_an_audit_names_the_instructions_and_files_that_the_summary_forgot(workspace, project):
    log = ClaudeLog(project / "a.jsonl")
    log.user("Fix the cart. Never edit the migrations folder. Always run the linter before committing.")
    log.tool("Read", {"file_path": "/srv/shop/src/cart.py"}, "1\tpass")
    read = log.tool("Read", {"file_path": "/srv/shop/src/tax.py"}, "1\tpass")
    log.compact("We are fixing cart.py. The user wants the linter run before each commit.")
    log.reply("Onward.")
    [audit] = await audits_of(workspace, (await log.view(workspace)).session)
    assert (audit.turn, audit.tokens_before, len(audit.gone)) == (3, 15_800, 5)
    assert [each.what for each in audit.instructions] == ["Never edit the migrations folder."]
    assert [(each.what, each.block.call_id, each.block.kind) for each in audit.files] == [
        ("src/tax.py", read, "tool_result")
    ]


async def test_a_sealed_summary_is_said_to_be_one(workspace, project):
    log = CodexLog(project / "a.jsonl")
    for prompt in (5000, 900):
        log.message("assistant", f"At {prompt}.")
        log.usage(prompt)
        log.add("compacted", replacement_history=[{"type": "compaction", "encrypted_content": str(prompt)}])
    [audit] = await audits_of(workspace, (await log.view(workspace)).session)
    assert "sealed" in audit_lines(audit)[1][0]


async def test_an_audit_says_in_which_request_each_pin_was_restored(proxy, workspace):
    client = ClaudeCode(proxy)
    early, late = await client.work("The first rule of the shop.", "The second rule of the shop.")
    early, late = await client.pin(early), await client.result_block(late)
    await client.compact()
    await client.pin_text("Use tabs.")
    await client.ask("Go on.")
    await client.compact()
    first, second = await audits_of(workspace, await client.session())
    assert [(each.block.features.label[:9], each.turn) for each in first.restored] == [
        ("The first", 4),
        ("Use tabs.", 5),
    ]
    assert [each.turn for each in second.restored] == [6, 6] and late in first.gone and early in first.gone


async def test_an_audit_leads_with_what_was_said_and_leaves_out_foreign_files(workspace, project):
    log = ClaudeLog(project / "a.jsonl")
    log.user("Never edit the migrations. Let's go with Postgres.\n```\nwarning: only use this in tests\n```")
    for path in ("/tmp/out.log", "/srv/shop/node_modules/zod/index.js", "/srv/shop/tax.py"):
        log.tool("Read", {"file_path": path}, "1\tpass")
    log.reply("I decided to round each line.")
    log.compact("We are fixing the cart.")
    log.reply("Onward.")
    [audit] = await audits_of(workspace, (await log.view(workspace)).session)
    assert [text for text, _ in audit_lines(audit)[1:-1]] == [
        "Instruction not mentioned: Never edit the migrations.",
        "Decision not mentioned: Let's go with Postgres.",
        "Decision not mentioned: I decided to round each line.",
        "File not mentioned: tax.py",
    ]
