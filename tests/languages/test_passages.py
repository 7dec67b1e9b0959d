import time

import pytest

from patchwarden.languages.passages import passages

# Some code, and by name the first and last line of each passage that opens a definition.
SAMPLES = {
    "python": (
        '''import a

class Cart:
    tax = 1

    # Why.
    @rows(
        1,
    )
    async def total(
        self,
    ):
        return """
def not_one():
"""

    def clear(self): ...
''',
        {"Cart": (3, 4), "Cart.total": (6, 15), "Cart.clear": (17, 17)},
    ),
    "javascript": (
        """/**
 * Isn't `odd.
 */
export async function total(a) {
  if (a) {
    return '`';
  }
}
res.send = function send() {
};
const clear = (a: B): C => {
};
describe("the cart", () => {
  it("isn't empty", async () => {
  });
  it.skip('adds', function () {
  });
});
class Cart {
  static async add(a = f()): Promise<void> {
  }
  #drop() {
  }
}
""",
        {
            **{"total": (1, 8), "send": (9, 10), "clear": (11, 12), "the cart": (13, 13)},
            **{"the cart.isn't empty": (14, 15), "the cart.adds": (16, 17), "Cart": (19, 19)},
            **{"Cart.add": (20, 21), "Cart.drop": (22, 23)},
        },
    ),
    "go": (
        "package a\n\ntype Cart struct {\n}\n\n// Total adds.\nfunc (c *Cart) Total() int {\n"
        "\ts := `\nraw\n`\n\tgo func() {\n\t}()\n}\n",
        {"Cart": (3, 4), "Total": (6, 13)},
    ),
    "rust": ("#[test]\npub(crate) fn total() {\n}\n", {"total": (1, 3)}),
    "java": ("@Test\npublic List<A> total(int a) throws B {\n}\n", {"total": (1, 3)}),
    "c": ("static int\ntotal(char *a)\n{\n  return 1;\n}\n", {"total": (2, 5)}),
    "ruby": (
        'def self.total\n  1\nend\nit "adds" do\nend\n',
        {"total": (1, 3), "adds": (4, 5)},
    ),
}


@pytest.mark.parametrize("language", SAMPLES)
def test_definitions_are_found_with_what_introduces_them(language):
    code, wanted = SAMPLES[language]
    found = (each for each in passages(code.split("\n")) if each.opens and each.names)
    assert {".".join(p.names): (p.lines.start + 1, p.lines.stop) for p in found} == wanted


def test_a_long_definition_is_cut_and_no_line_is_lost():
    lines = ["x = 1", "def long():", *["    pass"] * 130, "y = 2"]
    found = list(passages(lines))
    assert [number for each in found for number in each.lines] == list(range(len(lines)))
    assert [(p.name, len(p.lines)) for p in found[1:4]] == [("long", 60)] * 2 + [("long", 11)]


@pytest.mark.parametrize("piece", ["a ", "a.", "a(", "(", "'", '"`', "a = ", "it('", "f()"])
def test_odd_text_takes_no_long_time(piece):
    lines = [piece * 100_000, *(" " * depth + "def f():" for depth in range(2000))]
    started = time.process_time()
    assert list(passages([*lines, *[piece * 100] * 500]))
    assert time.process_time() - started < 2
