"""Measure pages in the browsers that are installed, with no driver.

A report runs no script, so a page around it frames it at each width, and prints what it sees.
"""

import html
import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox", "firefox-esr"),
}
_FIREFOX = {
    "browser.dom.window.dump.enabled": True,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
_HARNESS = """<!DOCTYPE html><meta charset="utf-8">%s<script>
%s
onload = () => {
  const frames = [...document.querySelectorAll("iframe")];
  const seen = Object.fromEntries(frames.map(f => [f.name, measure(f.contentDocument)]));
  const line = "seen:" + encodeURIComponent(JSON.stringify(seen)) + ":";
  window.dump ? dump(line) : document.body.textContent = line;
};
</script>"""


def program(*names):
    if not (found := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"needs {names[0]} on the PATH")
    return found


def run_chromium(folder, *arguments):
    command = [program(*PROGRAMS["chromium"]), "--headless", *_CHROMIUM]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # it does not start as root otherwise
        command.append("--no-sandbox")
    return _output([*command, f"--user-data-dir={folder / 'profile'}", *arguments])


def run_firefox(folder, url):
    command, profile = [program(*PROGRAMS["firefox"]), "--headless"], folder / "profile"
    profile.mkdir()
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in _FIREFOX.items())
    (profile / "user.js").write_text("\n".join(lines))
    # With a screenshot to take, it ends once the page has loaded.
    return _output([*command, "--profile", profile, "--screenshot", folder / "unused.png", url])


def measured(browser, folder, pages, widths, script):
    """What the script's `measure(document)` returns, by the page's name and its width."""
    frames = "".join(
        f'<iframe name="{name} {width}" width="{width}" height="667" '
        f'srcdoc="{html.escape(page)}"></iframe>'
        for name, page in pages.items()
        for width in widths
    )
    (path := folder / "frames.html").write_text(_HARNESS % (frames, script), encoding="utf-8")
    if browser == "firefox":
        printed = run_firefox(folder, path.as_uri())
    else:
        printed = run_chromium(folder, "--dump-dom", path.as_uri())
    return json.loads(unquote(re.search(r"seen:(%\S+):", printed)[1]))


def _output(command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
