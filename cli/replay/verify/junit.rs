//! The findings as JUnit XML, which CI services show: a test case for each replay.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::finding::Finding;

pub(super) fn write(sink: impl Write, game: &str, findings: &[Finding]) -> io::Result<()> {
    let errors = findings.iter().filter(|it| it.is_unusable()).count();
    let failed = findings.iter().filter(|it| it.failure.is_some()).count();
    let totals = [
        ("name", "phalanx replay verify".to_owned()),
        ("tests", findings.len().to_string()),
        ("failures", (failed - errors).to_string()),
        ("errors", errors.to_string()),
        ("time", seconds(findings.iter().map(|it| it.took).sum())),
    ];
    let totals = totals.each_ref().map(|(key, value)| (*key, value.as_str()));
    let mut xml = Writer::new_with_indent(BufWriter::new(sink), b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suites = xml.create_element("testsuites").with_attributes(totals);
    suites.write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals);
        suite.write_inner_content(|xml| findings.iter().try_for_each(|it| case(xml, game, it)))?;
        Ok(())
    })?;
    writeln!(xml.get_mut())?;
    xml.into_inner().flush()
}

fn case(xml: &mut Writer<impl Write>, game: &str, finding: &Finding) -> io::Result<()> {
    let case = xml.create_element("testcase").with_attributes([
        ("classname", legal(game).as_str()),
        ("name", &legal(&finding.path.to_string_lossy())),
        ("time", &seconds(finding.took)),
    ]);
    case.write_inner_content(|xml| {
        let element = match &finding.failure {
            None => xml.create_element("system-out"),
            Some(failure) => {
                let kind = if finding.is_unusable() {
                    "error"
                } else {
                    "failure"
                };
                let message = legal(&failure.to_string());
                xml.create_element(kind)
                    .with_attribute(("message", message.as_str()))
            }
        };
        element.write_text_content(BytesText::new(&legal(&finding.text())))?;
        Ok(())
    })?;
    Ok(())
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

/// XML has no way to write these characters, not even escaped.
fn legal(text: &str) -> String {
    let is_illegal =
        |it: char| it.is_control() && it != '\n' || matches!(it, '\u{fffe}' | '\u{ffff}');
    text.replace(is_illegal, "?")
}
