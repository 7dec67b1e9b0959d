"""usage: generate.py TEMPLATE [--check]"""

import sys
from pathlib import Path
from string import Template

LANGUAGES = [
    {"language": "en", "results": "Results", "to": "to"},
    {"language": "de", "results": "Treffer", "to": "bis"},
]

template = Path(sys.argv[1])
module = Path("pager", f"{template.stem}.py")
parts = [Template(template.read_text()).substitute(words) for words in LANGUAGES]
text = "\n\n".join([f'"""Generated from {template}. Do not edit."""\n', *parts])
if "--check" in sys.argv:
    compile(text, module, "exec")
    sys.exit(0 if module.read_text() == text else f"{module} is out of date")
module.write_text(text)
