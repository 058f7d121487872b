"""gainwood show"""


def test_a_forest_prints_as_a_summary_and_show_gives_any_tree(run):
    printed = run("fit penguins.csv -t species -a forest --trees 3 -o model.json")
    assert len(printed.out.splitlines()) == 1
    assert "--member" in printed.err
    title, _, tree = run("show model.json --member 2").out.partition("\n\n")
    assert "tree 2 of 3" in title
    assert tree in run("show model.json").out.partition("== Tree 2 of 3")[2].partition("== Tree 3")[0]
    assert "from 1 to 3" in run("show model.json --member 4", 1).err
