"""A file's columns of text split its days into labelled parts."""

from datetime import date

from tests.facts import Mentions
from tests.goals.test_labels import ADS, REDDIT, goal_of, parts, split
from tests.goals.test_labels import days as stored_days
from tests.history.kit import days, drop, imported, read, refusal

ONE, TWO = date(2024, 3, 13), date(2024, 3, 14)
BY_CHANNEL = f"Date,Channel,Subscribers\n{ONE},reddit,40\n{ONE},ads,10\n{TWO},reddit,41\n{TWO},ads,14\n"


async def test_the_preview_names_the_labels_and_they_can_be_turned_off_and_on(world):
    await goal_of(world, "count")
    preview = await drop(world, BY_CHANNEL)
    assert preview.shown == Mentions("55", "\n", "Labelled by “Channel”", "2 parts", "reddit")
    await world.choose(preview, "No labels")
    assert "Labelled" not in preview.shown
    await world.choose(preview, "Channel")
    await world.click(preview, "Import")
    assert await parts(world) == [{REDDIT: 40, ADS: 10}, {REDDIT: 41, ADS: 14}]
    assert (await drop(world, BY_CHANNEL)).shown == Mentions("Nothing new")


async def test_a_file_never_adds_to_the_same_amounts_and_undo_brings_them_back(world):
    goal = await goal_of(world, "count")
    await goal.report(50, at=str(ONE))
    await split(goal, TWO, key="country", de=30, fr=30)
    receipt = await imported(world, BY_CHANNEL)
    assert receipt.shown == Mentions("1 day in place of", "1 day with the same figure and new labels")
    assert await stored_days(world) == [50, 55]
    await world.click(receipt, "Undo")
    assert await stored_days(world) == [50, 60]


async def test_labels_that_a_file_lacks_stay_and_a_days_total_still_corrects_the_file(world):
    goal = await goal_of(world, "count")
    await split(goal, TWO, reddit=1, mail=5)
    assert (await imported(world, BY_CHANNEL)).shown == Mentions("On 1 day", "the file lacks")
    await goal.report(52, at=str(ONE))
    assert await stored_days(world) == [52, 60]


def test_labels_are_taken_unasked_only_if_they_leave_the_figures_as_they_are():
    assert read(BY_CHANNEL, same_day="sum").label_columns == ["Channel"]
    assert read(BY_CHANNEL, same_day="last").label_columns == []
    assert list(days(BY_CHANNEL, labels="channel").values()) == [50, 55]
    uneven = f"{BY_CHANNEL}{TWO},ads,14\n"
    assert read(BY_CHANNEL, kind="rate").label_columns == ["Channel"]
    assert (read(uneven, kind="rate").label_columns, days(uneven, kind="rate")[str(TWO)]) == ([], 23)


def test_names_and_remarks_are_no_labels_and_an_empty_cell_is_a_part():
    rows = [
        f"2024-03-0{1 + n // 2},Buyer {'abcd'[n]},Day {'xy'[n // 2]},{'ads' * (n % 2)},5" for n in range(4)
    ]
    found = read("\n".join(["Date,Name,Remark,Traffic source,N", *rows]), kind="count")
    assert found.parts[date(2024, 3, 1)] == {'{"traffic_source":"(none)"}': 5, '{"traffic_source":"ads"}': 5}


def test_labels_that_do_not_fit_are_refused_only_if_they_were_asked_for():
    orders = "Date,Order,N\n" + "".join(f"2024-03-01,order-{'x' * (n % 3)}{n}z,1\n" for n in range(201))
    assert days(orders, kind="count", column="N") == {"2024-03-01": 201}
    assert refusal(orders, kind="count", column="N", labels="order") == Mentions("201 parts", "takes 200")
    assert refusal(BY_CHANNEL, labels="chanel") == Mentions("--labels", "Channel", "none")


async def test_the_operator_names_the_labels_and_sees_each_part(world, operator):
    await goal_of(world, "level")
    (operator.folder / "stats.csv").write_text(BY_CHANNEL)
    done = await operator.pulse("import", "substack", "stats.csv", "--labels", "channel", "--json")
    assert done.json["readings"][0]["parts"] == [
        {"labels": {"channel": "reddit"}, "value": 40},
        {"labels": {"channel": "ads"}, "value": 10},
    ]
    assert await stored_days(world) == [50, 55]
