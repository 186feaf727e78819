//! The times that downloads and Moodle's worksheet state. They are local times, with no zone.

use jiff::civil::DateTime;

/// Each month as dates name it, in English, German, French, Spanish, Portuguese, Italian, Dutch, Polish, Bulgarian,
/// Russian and Ukrainian.
const MONTHS: [&str; 12] = [
    "jan january januar jänner janv janvier enero janeiro gennaio januari stycznia януари января січня",
    "feb february februar févr février febrero fevereiro febbraio februari lutego февруари февраля лютого",
    "mar march märz mars marzo março maart marca март марта березня",
    "apr april avr avril abril aprile kwietnia април апреля квітня",
    "may mai mayo maio maggio mei maja май мая травня",
    "jun june juni juin junio junho giugno czerwca юни июня червня",
    "jul july juli juil juillet julio julho luglio lipca юли июля липня",
    "aug august août agosto augustus sierpnia август августа серпня",
    "sep sept september septembre septiembre setembro settembre września септември сентября вересня",
    "oct october oktober octobre octubre outubro ottobre października октомври октября жовтня",
    "nov november novembre noviembre novembro listopada ноември ноября листопада",
    "dec december dezember déc décembre diciembre dezembro dicembre grudnia декември декабря грудня",
];

/// Such as `2027-01-15-23-59-00`, `Jan 15, 2027 1159 PM` or `Friday, 15 January 2027, 23:59`.
/// A date like `01/02/2027` is not read, since countries disagree on it.
pub fn parse_local_time(text: &str) -> Option<DateTime> {
    let text = text.to_lowercase().replace(". m.", "m").replace(".m.", "m");
    let words: Vec<_> = text.split(|letter: char| !letter.is_alphabetic()).collect();
    let digits = text.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let numbers = digits.map(|digits| digits.parse().ok()).collect::<Option<Vec<i16>>>()?;
    let named_month = MONTHS.iter().position(|names| names.split(' ').any(|name| words.contains(&name)));
    let (year, month, day, clock) = match (named_month, numbers.as_slice()) {
        (Some(month), [day, year @ 1000..=9999, clock @ ..]) => (*year, month as i16 + 1, *day, clock),
        (None, [year @ 1000..=9999, month, day, clock @ ..]) => (*year, *month, *day, clock),
        _ => return None,
    };
    let (mut hour, minute, second) = match *clock {
        // A file's name cannot have a colon.
        [both] => (both / 100, both % 100, 0),
        [hour, minute] => (hour, minute, 0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    let says = |marks: [&str; 3]| marks.iter().any(|mark| words.contains(mark));
    if says(["pm", "下午", "午後"]) {
        hour = hour % 12 + 12;
    } else if hour == 12 && says(["am", "上午", "午前"]) {
        hour = 0;
    }
    let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(|part| i8::try_from(part).ok());
    DateTime::new(year, month?, day?, hour?, minute?, second?, 0).ok()
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn one_time_in_many_spellings() {
        for text in [
            "2027-01-12-23-05-00",
            "Jan 12, 2027 1105 PM",
            "12 January 2027 23_05",
            "Tuesday, 12 January 2027, 11:05 PM",
            "Tuesday, January 12, 2027, 11:05\u{202f}p.m.",
            "Dienstag, 12. Januar 2027, 23:05",
            "mardi 12 janvier 2027, 23h05",
            "martes, 12 de enero de 2027, 23:05",
            "вторник, 12 януари 2027, 23:05",
            "2027年01月12日 星期二 下午 11:05",
        ] {
            assert_eq!(parse_local_time(text), Some(date(2027, 1, 12).at(23, 5, 0, 0)), "{text}");
        }
        assert_eq!(parse_local_time("Jan 12, 2027 1205 AM"), Some(date(2027, 1, 12).at(0, 5, 0, 0)));
        assert_eq!(parse_local_time("Jan 12, 2027 1205 PM"), Some(date(2027, 1, 12).at(12, 5, 0, 0)));
        for text in ["-", "", "01/02/2027 23:05", "12 January 2027", "2027-02-30-10-00-00", "12 tammikuuta 2027 23.05"]
        {
            assert_eq!(parse_local_time(text), None, "{text}");
        }
    }
}
