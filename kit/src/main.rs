use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser};
use lapgate_kit::annotations::{self, Roots};

/// Tools for app authors: annotations and MCP Apps.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Turn a TypeScript message type and its tags into the schema that the browser client needs
    Annotations(Annotations),
}

#[derive(Args)]
struct Annotations {
    /// The TypeScript file that declares, imports or re-exports the types
    file: PathBuf,
    /// The union of the app's messages
    #[arg(long = "type", value_name = "NAME", default_value = "Msg")]
    message: String,
    /// The type of the app's state [default: State, if there is one]
    #[arg(long, value_name = "NAME")]
    state: Option<String>,
    /// Write a module and its declarations (.js, .mjs) or JSON (.json) instead of printing JSON
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print the path of each file that was read, for a watcher
    #[arg(long, requires = "out")]
    list_files: bool,
}

fn main() -> ExitCode {
    let command = Command::parse();
    let worker = std::thread::Builder::new().stack_size(lapgate_kit::STACK_BYTES).spawn(|| run(command));
    let outcome =
        worker.map_err(anyhow::Error::from).and_then(|it| it.join().unwrap_or(Ok(ExitCode::FAILURE)));
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Annotations(options) => annotate(&options),
    }
}

fn annotate(options: &Annotations) -> anyhow::Result<ExitCode> {
    let roots = Roots { message: &options.message, state: options.state.as_deref() };
    let extraction = annotations::extract_file(&options.file, roots)?;
    let mut stdout = std::io::stdout();
    for diagnostic in &extraction.diagnostics {
        eprintln!("{diagnostic}");
    }
    if options.list_files {
        extraction.files.iter().try_for_each(|file| writeln!(stdout, "{}", file.display()))?;
    }
    let Some(schema) = extraction.schema else { return Ok(ExitCode::FAILURE) };
    match &options.out {
        Some(out) => schema.write(out)?,
        None => stdout.write_all(schema.to_json()?.as_bytes())?,
    }
    Ok(ExitCode::SUCCESS)
}
