use std::io::Write;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use lapgate_kit::annotations::{self, Roots};
use lapgate_kit::mcp_app::{self, preview};

/// Tools for app authors: annotations and MCP Apps.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Turn a TypeScript message type and its tags into the schema that the browser client needs
    Annotations(Annotations),
    /// Pack and try MCP Apps, the small pages that a host shows beside a tool's result
    #[command(subcommand)]
    McpApp(McpApp),
}

#[derive(Subcommand)]
enum McpApp {
    /// Pack each app into one HTML document and a descriptor, and list them in manifest.json
    Build {
        /// The folder of apps
        #[arg(long, default_value = "mcp-apps", env = "LAPGATE_KIT_DIR")]
        dir: PathBuf,
        /// The folder to write
        #[arg(long, value_name = "DIR", default_value = "dist/mcp-apps", env = "LAPGATE_KIT_OUT")]
        out: PathBuf,
    },
    /// Show the apps in a local sandboxed host, and print their script errors, blocked loads and refused keys
    Preview {
        /// The folder of apps
        #[arg(long, default_value = "mcp-apps", env = "LAPGATE_KIT_DIR")]
        dir: PathBuf,
        /// A JSON file to send as the result's structuredContent, instead of the app's sample
        #[arg(long, value_name = "FILE", env = "LAPGATE_KIT_RESULT")]
        result: Option<PathBuf>,
        /// A loopback address; port 0 takes a free one
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", env = "LAPGATE_KIT_LISTEN")]
        listen: SocketAddr,
    },
    /// What `buildMcpAppDocument` calls: a definition on stdin, its document and problems on stdout
    #[command(hide = true)]
    Document,
}

#[derive(Args)]
struct Annotations {
    /// The TypeScript file that declares, imports or re-exports the types
    file: PathBuf,
    /// The union of the app's messages
    #[arg(long = "type", value_name = "NAME", default_value = "Msg", env = "LAPGATE_KIT_TYPE")]
    message: String,
    /// The type of the app's state [default: State, if there is one]
    #[arg(long, value_name = "NAME", env = "LAPGATE_KIT_STATE")]
    state: Option<String>,
    /// Write a module and its declarations (.js, .mjs) or JSON (.json) instead of printing JSON
    #[arg(long, value_name = "FILE", env = "LAPGATE_KIT_OUT")]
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
        Command::McpApp(McpApp::Build { dir, out }) => build(&dir, &out),
        Command::McpApp(McpApp::Preview { dir, result, listen }) => {
            preview::serve(preview::Options { folder: dir, listen, result }).map(|()| ExitCode::SUCCESS)
        }
        Command::McpApp(McpApp::Document) => {
            let definition = serde_json::from_reader(std::io::stdin().lock())?;
            serde_json::to_writer(std::io::stdout().lock(), &mcp_app::pack_definition(&definition))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn build(dir: &Path, out: &Path) -> anyhow::Result<ExitCode> {
    let (apps, report) = mcp_app::pack(dir)?;
    eprint!("{report}");
    let errors = report.error_count();
    anyhow::ensure!(
        errors == 0,
        "{errors} problem{}; nothing was written",
        if errors == 1 { "" } else { "s" }
    );
    mcp_app::output::write(&apps, out)?;
    for app in apps {
        let file = out.join(format!("{}.html", app.name));
        writeln!(std::io::stdout(), "{}  {}", app.document.descriptor.uri, file.display())?;
    }
    Ok(ExitCode::SUCCESS)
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
