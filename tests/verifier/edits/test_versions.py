from patchwarden.verifier.edits.versions import LineEdit, most_telling


def shown(removed, added):
    edit = LineEdit("a_test.go", tuple(enumerate(removed, 1)), tuple(enumerate(added, 1)))
    return [line for each in most_telling([edit], "") for line in each.shown()][1:]


def test_a_change_is_not_lost_among_lines_that_are_only_indented():
    rows = [f"{{{number}, true}}," for number in range(30)]
    moved = [f"\t{row}" for row in rows[:-1]]
    assert shown(rows, [*moved, "", "\t{29, false},"]) == ["- {29, true},", "+ {29, false},"]


def test_a_long_line_is_shown_where_it_changes():
    old, new = shown([f"{'a' * 500} old {'z' * 500}"], [f"{'a' * 500} new {'z' * 500}"])
    assert " old " in old and " new " in new and len(old) < 200
