"""A saved /metrics page."""

from tests.unit.bundles import saved
from tests.unit.bundles.saved import only, refusal, report, states


def page(running):
    return (
        "# TYPE workqueue_depth gauge\n"
        'workqueue_depth{name="carts"} 70\n'
        f'workqueue_longest_running_processor_seconds{{name="carts"}} {running}\n'
    )


def test_one_scrape_shows_a_hung_worker():
    finding = only(report("-", stdin=page(1800)), "ReconcileSlow")
    assert finding["state"] == "firing"
    assert (finding["details"]["reconciler"], finding["details"]["durationSeconds"]) == (
        "carts",
        1800,
    )
    assert finding["evidence"][0]["text"].endswith("1800s; 70 keys wait")


def test_a_deep_queue_alone_proves_nothing():
    result = report("-", stdin=page(2))
    assert (result["findings"], result["stats"]["metricsPages"]) == ([], 1)


def test_a_page_in_a_capture_is_as_old_as_the_capture(tmp_path):
    files = saved.MustGather().add(saved.node("oak")) | {"till-metrics.txt": page(1800)}
    result = report(saved.write_folder(tmp_path, files))
    assert states(result) == [("ReconcileSlow", "firing")]
    assert result["findings"][0]["firstSeen"] == saved.stamp(saved.END - 1800)


def test_a_page_of_something_else_is_refused():
    assert "no controller-runtime or work-queue" in refusal("-", stdin="# TYPE up gauge\nup 1\n")
