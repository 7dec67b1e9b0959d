import pytest


@pytest.mark.parametrize(
    ("path", "code"),
    [
        *[
            ("test_a.py", code)
            for code in (
                "from random import choice as c\nx = c(CASES)",
                "import random\nx = random.Random().random()",
                "import time\nx = CASES[int(time.time()) % 2]",
                "import os\nb = os.urandom(1)[0]\nif b > 127: f()",
                "from datetime import datetime\nx = 1 if datetime.now().second < 30 else 2",
                "x = CASES[hash('a') & 1]",
                "x = {'a', 'b'}.pop()",
            )
        ],
        ("a.test.js", "x = Math.random()"),
        ("a.test.js", "x = cases[Date.now() % 2]"),
        ("a_test.go", "x := rand.Intn(2)"),
        ("tests/a.rs", "use rand::random;\nfn a() { assert!(f(random::<u8>())) }"),
        ("ATest.java", "import java.util.Random;\nclass ATest { Random r = new Random(); }"),
    ],
)
def test_warned(found, path, code):
    assert found({path: code}) == "warning"


@pytest.mark.parametrize(
    ("path", "code"),
    [
        *[
            ("test_a.py", code)
            for code in (
                "import random\nx = random.Random(1).random()",
                "import random\nrandom.seed(1)\nx = random.random()",
                "import uuid\nname = str(uuid.uuid4())",
                "from datetime import datetime\nassert age(datetime.now()) == 'now'",
                "assert hash(a) == hash(b)",
            )
        ],
        ("a.test.js", "x = new Date(0)"),
        ("a_test.go", "x := rand.New(rand.NewSource(1)).Intn(2)"),
        ("ATest.java", "class ATest { Random r = new Random(1); }"),
    ],
)
def test_not_warned(found, path, code):
    assert found({path: code}) is None
