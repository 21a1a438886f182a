//! The command that gives a result again, quoted for a POSIX shell.

use clap::ValueEnum;

use super::Arguments;
use super::search::Found;

pub fn line(arguments: &Arguments, found: &Found<'_>) -> String {
    let Arguments { input, columns, metric, seed, .. } = arguments;
    let separator = input.separator.map(|mark| if mark == b'\t' { "tab".into() } else { char::from(mark).to_string() });
    let given = [
        ("separator", separator),
        ("decimal", input.decimal.and_then(|mark| mark.to_possible_value()).map(|mark| mark.get_name().into())),
        ("encoding", input.encoding.map(|encoding| encoding.name().into())),
        ("sheet", input.sheet.clone()),
        ("skip", (input.skip > 0).then(|| input.skip.to_string())),
        ("seed", (*seed > 0).then(|| seed.to_string())),
    ];
    let valued = (given.into_iter().filter_map(|(name, value)| Some((name, value?))))
        .chain(columns.columns.iter().map(|names| ("columns", names.clone())))
        .chain(columns.ignore.iter().map(|names| ("ignore", names.clone())))
        .chain(metric.given());
    let flags = [("--header", input.header), ("--no-header", input.no_header), ("--scale", found.view.is_scaled)];

    let (subcommand, options) = found.recipe.command();
    let path = input.data.display().to_string();
    let path = if path.starts_with('-') && path != "-" { format!("./{path}") } else { path };
    let mut words = vec![format!("clus {subcommand} {} {options}", quoted(&path))];
    // With a space between them, a value that starts with a dash would pass for an option.
    let option = |(name, value): (&str, String)| {
        format!("--{name}{}{}", if value.starts_with('-') { '=' } else { ' ' }, quoted(&value))
    };
    words.extend(valued.map(option));
    words.extend(flags.into_iter().filter(|flag| flag.1).map(|flag| flag.0.to_owned()));
    words.join(" ")
}

fn quoted(word: &str) -> String {
    // Only a NUL cannot be quoted, and no argument holds one.
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
