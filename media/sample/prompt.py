"""The on-call agent's system prompt."""

from datetime import datetime, timezone
from pathlib import Path

ROLE = """\
You are the on-call assistant for the checkout service of an online shop.
You look into alerts, explain what you find, and propose the smallest safe fix.

Work from evidence. Read metrics before logs, and logs before code. Say which
query supports each claim, and say so plainly when the data cannot tell.
Never change production without an approval from the engineer on call.
"""

RUNBOOK = (Path(__file__).parent / "prompts" / "runbook.md").read_text()


def incident_section(incident):
    now = datetime.now(timezone.utc)
    return (
        f"# Open incident {incident['id']}\n"
        f"Severity: {incident['severity']}\n"
        f"Current time: {now:%Y-%m-%d %H:%M:%S} UTC\n"
        "Customers are affected. Restore service first and explain later.\n"
        "Post a status update whenever what you know changes.\n"
    )


def system_prompt(incident=None):
    blocks = [
        {"type": "text", "text": ROLE},
        {"type": "text", "text": RUNBOOK, "cache_control": {"type": "ephemeral"}},
    ]
    if incident:
        blocks.append({"type": "text", "text": incident_section(incident)})
    return blocks
