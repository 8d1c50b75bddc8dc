"""What is made of a crontab, and of Healthchecks' list of checks."""

import json
from pathlib import Path

import pytest

from bot.spec.folder.imported.crontab import is_system_crontab, move_crontab
from bot.spec.folder.imported.healthchecks import move_checks
from tests.facts import Mentions
from tests.folder.kit import REQUIRED, parse, refusal

OFFICE = Path(__file__).with_name("office.crontab")


def moved(text, system=False):
    return move_crontab(text, system=system, zone="Europe/Berlin", pulse="/opt/bin/pulse")


def schedules(jobs):
    return parse("\n".join([f"{REQUIRED}schedules:", *jobs.lines])).model_dump(mode="json")["schedules"]


def test_each_job_gets_a_name_that_says_what_it_does_and_its_own_time_zone():
    jobs, _ = moved(OFFICE.read_text())

    assert " ".join(jobs.routes) == (
        "backup pg-dump-shop pg-dump-crm artisan-queue-retry sync-stock manage-clearsessions "
        "manage-rebuild-index find-uploads certbot-renew invoices-run rake-reports-morning payroll mail "
        "rsync-media curl-shop-example-com feeds-index docker-exec-app rotate forecast "
        "crm-import-leads audit "
        "export-orders export-prices newsletter rates"
    )
    zones = ["Europe/Berlin"] * 21 + ["America/New_York"] * 3 + ["Asia/Tokyo"]
    assert [each["timezone"] for each in schedules(jobs)] == zones
    assert jobs.left_out == [Mentions("Line 27", "@reboot")]


def test_only_the_jobs_change_and_a_second_move_changes_nothing():
    jobs, new = moved(OFFICE.read_text())
    again, newer = moved(new + "0 5 * * * /home/backup.sh\n")

    kept = [line for line in new.splitlines() if "PULSE" not in line]
    assert kept == [line for line in OFFICE.read_text().splitlines() if line in kept] and len(kept) == 10
    assert newer == new + "0 5 * * * $PULSE run --route backup-2 -- /bin/sh -c /home/backup.sh\n"
    assert again.lines[:-1] == jobs.lines


def test_a_system_crontab_keeps_its_users_and_one_command_twice_is_one_job():
    text = "SHELL=/bin/bash\n17 * * * *\troot\tcd / && run-parts --report /etc/cron.hourly\n"
    text += "@daily www-data /opt/a.sh\n0 12 * * 6 www-data /opt/a.sh\n"
    jobs, new = moved(text, system=True)

    assert jobs.routes == ["run-parts-cron-hourly", "a", "a"]
    assert new.splitlines()[3] == "@daily www-data $PULSE run --route a -- /bin/bash -c /opt/a.sh"
    assert is_system_crontab(text, Path("copy")) and not is_system_crontab(OFFICE.read_text(), OFFICE)
    assert "--crontab" in refusal(is_system_crontab, "@daily deployer backup\n", Path("copy"))


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("61 * * * * job", "bad minute"),
        ("0 0 30 2 * job", "five fields|day"),
        ("0 3 * * *", "not a schedule and a command"),
        ("0 3 * * * cd /x && pulse run -- job", "already"),
        (f"0 3 * * * job {'x' * 980}", "too long"),
        ("CRON_TZ=Mars\n0 3 * * * job", "not a time zone"),
    ],
)
def test_a_line_that_cannot_be_carried_over_is_named_and_left_as_it_was(line, why):
    jobs, new = moved(f"@daily good\n{line}\n")

    assert jobs.routes == ["good"] and new.endswith(f"\n{line}\n")
    assert any(each in jobs.left_out[0] for each in why.split("|"))


def test_jobs_past_the_limit_keep_running_and_are_named():
    jobs, new = moved("".join(f"@daily job {number}\n" for number in range(52)))

    assert len({each["route"] for each in schedules(jobs)}) == 50
    assert jobs.left_out == [Mentions("Line 51", "50 schedules"), Mentions("Line 52", "50 schedules")]
    assert new.endswith("\n@daily job 50\n@daily job 51\n")


def test_what_will_surprise_is_said_and_no_login_reaches_a_name():
    jobs, _ = moved(
        "TZ=Asia/Tokyo\n@daily tar cf /b/$(date +%F) x\n@daily [ -f /x ] && load\n"
        "@daily mysqldump -u ana --password sesame shop\n@daily curl https://ana:sesame@a.example/\n"
    )

    assert jobs.routes[2:] == ["mysqldump-shop", "curl-a-example"]
    assert jobs.remarks == [
        Mentions("Line 2", "%"),
        Mentions("TZ=Asia/Tokyo", "expected in Europe/Berlin"),
        Mentions("Line 3", "test is false"),
    ]


def test_healthchecks_checks_become_schedules_and_slug_addresses():
    checks = [
        {"name": "Sync", "slug": "", "timeout": 300, "grace": 60, "ping_url": "https://hc.example/1"},
        {"name": "Other", "slug": "sync", "schedule": "15 5 * * *", "tz": "Europe/Riga", "grace": 7200},
        {"name": "Report", "slug": "log", "schedule": "Mon 09:00", "tz": "UTC", "filter_body": True},
        {"name": "Old", "slug": "old", "timeout": 86400, "status": "paused"},
        {"name": "Odd", "slug": "odd", "timeout": "soon"},
    ]
    jobs, addresses = move_checks(json.dumps({"checks": checks}), Path("checks.json"))

    keys = ("route", "every", "cron", "oncalendar", "timezone", "grace")
    assert [[each[key] for key in keys if each.get(key)] for each in schedules(jobs)] == [
        ["sync-2", "5m", "1m"],
        ["sync", "15 5 * * *", "Europe/Riga", "2h"],
        ["job-log", "Mon 09:00", "UTC", "1h"],
    ]
    assert addresses.splitlines() == [
        "https://hc.example/1 -> $PING/sync-2",
        "Other -> $PING/sync",
        "Report -> $PING/job-log",
        "Old -> $PING?route=old",
    ]
    assert jobs.left_out == [Mentions("Old", "paused"), Mentions("Odd", "timeout", "soon")]
    assert jobs.remarks == [Mentions("Report", "job-log"), Mentions("Report", "keywords")]
    assert "no list of checks" in refusal(move_checks, '{"error": "wrong api key"}', Path("checks.json"))
