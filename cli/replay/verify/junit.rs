//! The reports as JUnit XML, which CI services show: a test case for each replay.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use phalanx_replay::VerifyReport;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

pub(super) fn write(sink: impl Write, game: &str, reports: &[VerifyReport]) -> io::Result<()> {
    let errors = reports.iter().filter(|it| it.is_unusable()).count();
    let failed = reports.iter().filter(|it| it.error.is_some()).count();
    let totals = [
        ("name", "phalanx replay verify".to_owned()),
        ("tests", reports.len().to_string()),
        ("failures", (failed - errors).to_string()),
        ("errors", errors.to_string()),
        ("time", seconds(reports.iter().map(|it| it.elapsed).sum())),
    ];
    let totals = totals.each_ref().map(|(key, value)| (*key, value.as_str()));
    let mut xml = Writer::new_with_indent(BufWriter::new(sink), b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suites = xml.create_element("testsuites").with_attributes(totals);
    suites.write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals);
        suite.write_inner_content(|xml| reports.iter().try_for_each(|it| case(xml, game, it)))?;
        Ok(())
    })?;
    writeln!(xml.get_mut())?;
    xml.into_inner().flush()
}

fn case(xml: &mut Writer<impl Write>, game: &str, report: &VerifyReport) -> io::Result<()> {
    let case = xml.create_element("testcase").with_attributes([
        ("classname", legal(game).as_str()),
        ("name", &legal(&report.path.to_string_lossy())),
        ("time", &seconds(report.elapsed)),
    ]);
    case.write_inner_content(|xml| {
        let mut element = xml.create_element(match report.error {
            None => "system-out",
            Some(_) if report.is_unusable() => "error",
            Some(_) => "failure",
        });
        if let Some(error) = &report.error {
            element = element.with_attribute(("message", legal(&error.to_string()).as_str()));
        }
        element.write_text_content(BytesText::new(&legal(&report.to_string())))?;
        Ok(())
    })?;
    Ok(())
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

/// Replaces the characters that XML has no way to write, not even escaped.
fn legal(text: &str) -> String {
    let is_illegal =
        |it: char| it.is_control() && it != '\n' || matches!(it, '\u{fffe}' | '\u{ffff}');
    text.replace(is_illegal, "?")
}
