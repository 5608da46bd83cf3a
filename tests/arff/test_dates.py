"""Unless a test says otherwise, its values are those of WEKA 3.9.7 in UTC."""

from datetime import date, datetime, timedelta

import pytest
from Orange.data import Table

from orangecontrib.credal import ArffError, CredalWarning


@pytest.fixture
def moment(read):
    def moment(pattern, text):
        data = read(f'@attribute d date "{pattern}"\n@attribute c real\n@data\n"{text}",1')
        return datetime(1970, 1, 1) + timedelta(seconds=data.X[0, 0])

    return moment


AS_IN_WEKA = [
    ("HH:mm:ss", "10:11:12", "1970-01-01 10:11:12"),
    ("dd-MMM", "5-feb", "1970-02-05"),
    ("d/M/y", "5/1/2020", "2020-01-05"),
    ("dd/MM/yy", "05/01/1855", "1855-01-05"),
    ("yyyy-MM-dd", "2020- 1- 5", "2020-01-05"),
    ("yyyy-MM-dd", "2020-01-05 00:00:00.0", "2020-01-05"),
    ("dd-MMM-yyyy", "05-January-2020", "2020-01-05"),
    ("MMMM d, yyyy G", "JAN 5, 2020 AD", "2020-01-05"),
    ("yyyyMMddHHmmss", "20200105101112", "2020-01-05 10:11:12"),
    ("ddLLLyyyy", "05Mar2020", "2020-03-05"),
    ("yyyyDDD", "2020366", "2020-12-31"),
    ("yyyy-MM-dd HH:mm:ss.S", "2020-01-05 10:11:12.0", "2020-01-05 10:11:12"),
    ("ss.S", "01.250", "1970-01-01 00:00:01.25"),
    ("h:mm a", "12:30 am", "1970-01-01 00:30"),
    ("K:mma", "0:30PM", "1970-01-01 12:30"),
    ("k:mm", "24:30", "1970-01-01 00:30"),
    ("h 'o''clock' a", "3 o'clock PM", "1970-01-01 15:00"),
    ("EEE MMM dd HH:mm:ss zzz yyyy", "Sun Jan 05 10:11:12 PST 2020", "2020-01-05 18:11:12"),
    ("HH:mm zzzz", "10:00 Central European Summer Time", "1970-01-01 08:00"),
    ("HH:mm z", "10:00 GMT-3:30", "1970-01-01 13:30"),
    ("HH:mmZ", "10:00+0530", "1970-01-01 04:30"),
    ("HH:mmX", "10:00-02", "1970-01-01 12:00"),
    ("HH:mmXXX", "10:00Z", "1970-01-01 10:00"),
    ("EEE", "Monday", "1970-01-05"),
    ("YYYY-ww", "2020-01", "2019-12-29"),
    ("YYYY-ww-u", "2020-10-3", "2020-03-04"),
    ("yyyy-MM W", "2020-05 2", "2020-05-03"),
    ("yyyy-MM F E", "2020-05 2 Tue", "2020-05-12"),
]
WHERE_WEKA_LOSES_SOMETHING = [
    ("YYYY-MM-dd", "2020-05-06", "2020-05-06"),
    ("Hmm", "1036", "1970-01-01 10:36"),
    ("ss.SSS", "01.5", "1970-01-01 00:00:01.5"),
    ("ss.SSSSSS", "01.123456", "1970-01-01 00:00:01.123456"),
    ("yyyy-MM-dd HH:mm:ss", "2020-01-05 10:11:12.5", "2020-01-05 10:11:12.5"),
    ("yyyy-MM-dd'T'HH:mm:ss", "2020-01-05T10:11:12+02:00", "2020-01-05 08:11:12"),
]


@pytest.mark.parametrize(("pattern", "text", "expected"), AS_IN_WEKA + WHERE_WEKA_LOSES_SOMETHING)
def test_a_date_is_read_by_its_pattern(moment, pattern, text, expected):
    assert moment(pattern, text) == datetime.fromisoformat(expected)


@pytest.mark.parametrize(("years", "days"), [(-80, 9), (-71, 0), (0, 0), (20, -9)])
def test_two_digit_years_lie_from_80_years_ago_to_20_ahead(moment, years, days):
    today = datetime.combine(date.today(), datetime.min.time())
    day = today + timedelta(round(365.25 * years) + days)
    assert moment("dd/MM/yy", f"{day:%d/%m/%y}") == day


@pytest.mark.parametrize(
    ("pattern", "text", "expected", "notice"),
    [
        ("ss.S", "01.5", datetime(1970, 1, 1, 0, 0, 1, 5000), "S counts milliseconds"),
        ("d/M/yyyy", "5/1/55", datetime(55, 1, 5), "years below 100"),
    ],
)
def test_a_surprising_reading_has_a_notice(moment, pattern, text, expected, notice):
    with pytest.warns(CredalWarning, match=notice):
        assert moment(pattern, text) == expected


@pytest.mark.parametrize(
    ("pattern", "text", "cause"),
    [
        ("yyyy-MM-dd", "2020-02-30", "day"),
        ("yyyy-MM-dd", "2020-01-05 10:11", "correct it or the format"),
        ("yyyy-DDD", "2021-366", "no such day"),
        ("hh:mm", "13:00", "1..12"),
        ("HH a", "03 PM", "contradicts"),
        ("E yyyy-MM-dd", "Mon 2020-01-05", "is a Sunday"),
        ("HH:mm z", "10:00 IST", "IST is unknown or ambiguous"),
        ("yyyy", "999999999", "year"),
    ],
)
def test_an_impossible_date_is_refused(moment, pattern, text, cause):
    with pytest.raises(ArffError, match=f"Line 4 .* not a date like {pattern}; .*{cause}"):
        moment(pattern, text)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("HH:mm:ss", "10:11:12"),
        ("HH:mm:ss.SSS", "10:11:12.5"),
        ("yyyy-MM-dd", "1500-03-01"),
        ("yyyy-MM-dd HH:mm:ssZ", "2020-01-05 10:11:12+0200"),
    ],
)
def test_times_agree_with_a_tab_file(read, tmp_path, pattern, text):
    (path := tmp_path / "same.tab").write_text(f"d\ntime\n\n{text}\n")
    ours = read(f'@attribute d date "{pattern}"\n@attribute c real\n@data\n"{text}",1')
    theirs = Table(str(path))
    assert ours.X[0, 0] == theirs.X[0, 0]
    flags = [(bool(t.domain[0].have_date), bool(t.domain[0].have_time)) for t in (ours, theirs)]
    assert flags[0] == flags[1]
