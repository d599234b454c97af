"""The files that make a plain Debian into the guest."""

import json

HOME = "/home/dev"
PROJECT = f"{HOME}/project"
UID = 1000
# It is in memory, so that the mock model makes the guest write nothing to its disk.
REQUEST_LOG = "/run/mock-model/requests.jsonl"

MOCK_PORT = 8099
MOCK_URL = f"http://127.0.0.1:{MOCK_PORT}"
DUMMY_KEY = "sk-ant-dummy-00000000000000000000"

PROFILE = f"""\
export LANG=C.UTF-8
export ANTHROPIC_BASE_URL={MOCK_URL} ANTHROPIC_API_KEY={DUMMY_KEY} MOCK_API_KEY=dummy
export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1
export DISABLE_TELEMETRY=1 DO_NOT_TRACK=1
"""

CLAUDE = {
    "hasCompletedOnboarding": True,
    "theme": "dark",
    # An approved key is remembered by its last 20 characters.
    "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
    "projects": {PROJECT: {"hasTrustDialogAccepted": True}},
}

CODEX = f"""\
model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
approval_policy = "on-request"
sandbox_mode = "read-only"
analytics.enabled = false
feedback.enabled = false
projects."{PROJECT}".trust_level = "trusted"

[model_providers.mock]
name = "mock"
base_url = "{MOCK_URL}/v1"
wire_api = "responses"
env_key = "MOCK_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""

MOCK_UNIT = f"""\
[Service]
WorkingDirectory=/opt
RuntimeDirectory=mock-model
ExecStart=python3 -B -m mock_model --port {MOCK_PORT} --log {REQUEST_LOG}

[Install]
WantedBy=multi-user.target
"""

# This is the address to which qemu forwards ssh.
NETWORK = "[Match]\nName=e*\n[Network]\nAddress=10.0.2.15/24\n"

# With no delay, a manager that does not linger is gone by the time that the panes are checked.
LOGIND = "[Login]\nKillUserProcesses=yes\nUserStopDelaySec=0\n"

# A journal on the disk would sync it, and might save what Rekindle had failed to.
JOURNALD = "[Journal]\nStorage=volatile\n"

# setpriv bypasses PAM, and so starts neither a login nor the user's manager.
AS_DEV = f"""\
#!/bin/sh
exec setpriv --reuid=dev --regid=dev --init-groups env --ignore-environment --chdir=/ \\
    HOME={HOME} XDG_RUNTIME_DIR=/run/user/{UID} PATH=/usr/local/bin:/usr/bin "$@"
"""

FILES = {
    "/etc/hostname": "guest\n",
    "/etc/hosts": "127.0.0.1 localhost guest\n",
    "/etc/resolv.conf": "",
    "/etc/systemd/journald.conf.d/guest.conf": JOURNALD,
    "/etc/systemd/logind.conf.d/guest.conf": LOGIND,
    "/etc/systemd/network/guest.network": NETWORK,
    "/etc/systemd/system/mock-model.service": MOCK_UNIT,
    "/usr/local/bin/as-dev": AS_DEV,
    f"{HOME}/.profile": PROFILE,
    f"{HOME}/.claude.json": json.dumps(CLAUDE),
    f"{HOME}/.codex/config.toml": CODEX,
    f"{PROJECT}/README.md": "# Sample\n",
}
