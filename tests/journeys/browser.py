#!/usr/bin/python3
"""Opens reports in headless Chromium: every figure shows, no text overlaps or is cut off, and nothing is fetched."""
import html
import json
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile

if not shutil.which("chromium"):
    sys.exit(77)

INSPECTION = """<script>
onload = () => {
  const faults = performance.getEntriesByType("resource").map(entry => "fetched " + entry.name);
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is too wide");
  for (const image of [...document.images]) {
    if (!image.naturalWidth) faults.push("not shown: " + image.alt);
    const holder = document.body.appendChild(document.createElement("div"));
    holder.innerHTML = new TextDecoder().decode(Uint8Array.from(atob(image.src.split(",")[1]), c => c.charCodeAt(0)));
    const frame = holder.querySelector("svg").getBoundingClientRect();
    const texts = [...holder.querySelectorAll("text")].filter(text => text.textContent.trim())
      .map(text => [text.textContent, text.getBoundingClientRect()]);
    texts.forEach(([words, a], i) => {
      if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom)
        faults.push(`cut off: ${words} in ${image.alt}`);
      for (const [others, b] of texts.slice(0, i))
        if (a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom)
          faults.push(`overlap: ${words} and ${others} in ${image.alt}`);
    });
    holder.remove();
  }
  document.title = JSON.stringify({figures: document.images.length, faults});
};
</script>"""

SWEEP = {"episodes": 20, "steps": 10, "systems": ["bearing-only"], "measures": ["rmse", "nees"],
         "filters": ["ekf", {"type": "bootstrap", "particles": {"sweep": [20 * n for n in range(1, 21)]},
                             "threshold": {"sweep": [n / 10 for n in range(1, 11)]}}]}
STUDIES = [["localization", "--set=/episodes=200", "--set=/controllers/3/episodes=20000",
            "--set=/controllers/3/restarts=2"], ["gains", "--set=/trials=20", "--set=/particles=[50,200]"], ["nile"],
           ["sweep.json"]]

with tempfile.TemporaryDirectory() as name:
    folder = pathlib.Path(name)
    (folder / "sweep.json").write_text(json.dumps(SWEEP))
    for number, study in enumerate(STUDIES):
        subprocess.run([sys.argv[1], "run", *study, "--set=/expect=[]", f"--out={number}"], cwd=folder, check=True,
                       stdout=subprocess.DEVNULL)
        page = (folder / str(number) / "report.html").read_text()
        assert not re.search(r'(src|href)="(?!data:)|url\(|@import', page)
        # The page's own policy forbids scripts, and would hide any attempt to fetch.
        (folder / "page.html").write_text(re.sub("<meta http-equiv.*", "", page) + INSPECTION)
        dom = subprocess.run(
            ["chromium", "--headless", *["--no-sandbox"] * (os.geteuid() == 0),
             "--disable-gpu", "--disable-quic", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             f"--user-data-dir={folder}/profile", "--window-size=1300,900", "--dump-dom", f"file://{folder}/page.html"],
            check=True, capture_output=True, text=True, timeout=120).stdout
        found = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
        assert found["figures"] >= 4 and not found["faults"], (study, found)
