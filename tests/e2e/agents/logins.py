"""The files in a user's home that say that an agent is signed in to a subscription."""

import base64
import json
import time

CLAUDE_TOKEN = "sk-ant-oat01-dummy"
WORKSPACE = "workspace-1"


def claude_login(plan):
    login = {
        "accessToken": CLAUDE_TOKEN,
        "expiresAt": 4_000_000_000_000,
        "scopes": ["user:inference", "user:profile"],
        "subscriptionType": plan,
    }
    return {".claude/.credentials.json": json.dumps({"claudeAiOauth": login})}


def chatgpt_token(plan):
    about = {"chatgpt_plan_type": plan, "chatgpt_account_id": WORKSPACE, "chatgpt_user_id": "dev"}
    pieces = {"typ": "JWT"}, {"exp": 4_000_000_000, "https://api.openai.com/auth": about}, {}
    return ".".join(
        base64.urlsafe_b64encode(json.dumps(each).encode()).decode().strip("=") for each in pieces
    )


def chatgpt_login(plan):
    tokens = dict.fromkeys(("id_token", "access_token", "refresh_token"), chatgpt_token(plan))
    now = time.strftime("%FT%TZ", time.gmtime())
    login = {"auth_mode": "chatgpt", "last_refresh": now, "tokens": tokens | {"account_id": WORKSPACE}}
    return {".codex/auth.json": json.dumps(login)}
