import pytest

from patchwarden.languages.outline import Outline

PY, JS, TS, GO = "test_a.py", "a.test.js", "a.test.ts", "a_test.go"
AROUND = {
    PY: "def test_größe(self):\n    {}\n",
    JS: "describe(A.name, () => {{ it('a', () => {{\n{}\n}}); it('a', () => {{ f() }}) }})\n",
    TS: "it.each<number>([1])('a %i', async (n: number) => {{\n{}\n}})\n",
    GO: "package a\n\nfunc TestA(t *testing.T) {{\n{}\n}}\n",
}
EQ, EXPECT, IF = "assert f(1) == 2", "expect(f(1)).toBe(2);", 'if f(1) != 2 { t.Errorf("no") }'
RUN = 't.Run("a b", func(t *testing.T) {{ {} }})\n'

EMPTIED = [
    (PY, EQ, "f(1)"),
    (PY, EQ, f"{EQ} or True"),
    (PY, EQ, "assert (f(1) == 2, 'why')"),
    (PY, EQ, "got = f(1)\nassert got == got"),
    (PY, EQ, "got = f(1)\nself.assertEqual(got, got)"),
    (PY, EQ, f"if f(1): return\n{EQ}"),
    (PY, EQ, f"if False:\n    {EQ}"),
    (PY, EQ, f"try:\n    {EQ}\nexcept AssertionError:\n    pass"),
    (PY, f"for n in g():\n    {EQ}", f"for n in g():\n    continue\n    {EQ}"),
    (PY, "assert verify(1)", "verify(1)"),
    (PY, f"if WINDOWS: return\n{EQ}", "if WINDOWS: return\nf(1)"),
    (PY, f"def same(a, b):\n    assert a == b\n{EQ}", f"def same(a, b):\n    pass\n{EQ}"),
    (PY, "f(1)", "pass"),
    (JS, EXPECT, f"// {EXPECT}"),
    (JS, EXPECT, "expect(f(1));"),
    (JS, EXPECT, "const n = f(1); expect(n).toBe(n);"),
    (JS, EXPECT, f"if (f(1)) {{ return }}\n{EXPECT}"),
    (JS, EXPECT, f"try {{ {EXPECT} }} catch (e) {{}}"),
    (JS, "f(1).should.be.true", "f(1)"),
    (JS, "strictEqual(f(1), 2)", "f(1)"),
    (TS, EXPECT, f"if (false) {EXPECT}"),
    (GO, IF, IF.replace("Errorf", "Logf")),
    (GO, f"for range rows {{ {IF} }}", f"for range rows {{ continue; {IF} }}"),
    (GO, f"start(t)\n{IF}", "start(t)\nf(1)"),
    (GO, f"start(t)\n{IF}", f"start(t)\nif f(1) > 0 {{ return }}\n{IF}"),
    (GO, "s.Equal(2, f(1))", "f(1)"),
    (GO, RUN.format(IF) + IF, RUN.format("") + IF),
]
NOT_EMPTIED = [
    (PY, EQ, "assert f(1) > 1"),
    (PY, EQ, "with pytest.raises(ValueError):\n    f(1)"),
    (PY, EQ, "check_result(f(1), 2)"),
    (PY, EQ, "assert f(1) == f(1)"),
    (PY, EQ, f"while True:\n    if ready(): break\n{EQ}"),
    (PY, f"def fake():\n    raise OSError\n{EQ}", f"def fake():\n    return None\n{EQ}"),
    (PY, f"def fake():\n    return dict()\n{EQ}", f"def fake():\n    return {{}}\n{EQ}"),
    (PY, f"{EQ}\nassert g()", EQ),
    (JS, "f(1).should.equal(true)", "f(1).should.be.true"),
    (JS, "assert.equal(f(1), 2)", "strictEqual(f(1), 2)"),
    (JS, EXPECT, "expect(f(1)).to.be.true;"),
    (JS, EXPECT, "return request(app).get('/').expect(200)"),
    (JS, EXPECT, f"try {{ {EXPECT} }} finally {{ stop() }}"),
    (JS, f"const g = () => {{ throw 1 }}; {EXPECT}", f"const g = () => 1; {EXPECT}"),
    (TS, EXPECT, "await expect(f(n)).rejects.toThrow();"),
    (GO, IF, "require.Equal(t, 2, f(1))"),
    (GO, '}\nfunc fake() { panic("no")', "}\nfunc fake() { return"),
    (GO, IF, "same(t, f(1), 2)"),
    (GO, "assert.Equal(s.T(), 2, f(1))", "s.Equal(2, f(1))"),
    (GO, IF, f"if err != nil {{ t.Error(err); return }}\n{IF}"),
    (GO, IF, f"for {{ if ready() {{ break }} }}\n{IF}"),
]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_only_what_can_no_longer_fail_is_emptied(ending):
    def is_emptied(path, *bodies):
        texts = (AROUND[path].format(body.replace("\n", "\n    ")) for body in bodies)
        old, new = (Outline(path, t.replace("\n", ending).encode()).definitions for t in texts)
        assert old
        return any(old[names].is_emptied_in(new[names]) for names in old.keys() & new.keys())

    assert [row for row in EMPTIED if not is_emptied(*row)] == []
    assert [row for row in NOT_EMPTIED if is_emptied(*row)] == []
