//! Has Node evaluate each app's module and render its shell.

use std::num::NonZero;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context;
use serde::Deserialize;
use serde_json::Value;

use super::definition::Definition;
use super::sources::Source;

const PROGRAM: &str = include_str!("../../mcp-app/load.js");
const TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Answer {
    Definition(Value),
    Error(String),
}

/// Each app gets a process to itself, so that the custom elements of one cannot change what another renders.
pub fn load_all(sources: &[Source], root: &Path) -> anyhow::Result<Vec<Result<Definition, String>>> {
    let answers = tempfile::tempdir()?;
    let width = std::thread::available_parallelism().map_or(1, NonZero::get);
    let mut loaded = Vec::new();
    for batch in sources.chunks(width) {
        let files: Vec<_> =
            (0..batch.len()).map(|n| answers.path().join((loaded.len() + n).to_string())).collect();
        let children = batch.iter().zip(&files).map(|(source, answer)| start(source, answer, root));
        let children = children.collect::<anyhow::Result<Vec<_>>>()?;
        let deadline = Instant::now() + TIME_LIMIT;
        for (child, answer) in children.into_iter().zip(&files) {
            loaded.push(finish(child, answer, deadline)?);
        }
    }
    Ok(loaded)
}

fn start(source: &Source, answer: &Path, root: &Path) -> anyhow::Result<Child> {
    Command::new("node")
        .args(["--input-type=module", "--eval", PROGRAM, "--"])
        .args([&source.path, answer])
        .current_dir(root)
        .stdin(Stdio::null())
        .stdout(std::io::stderr())
        .spawn()
        .context("cannot run `node`, which loads the apps; install Node.js 22.18 or later")
}

fn finish(mut child: Child, answer: &Path, deadline: Instant) -> std::io::Result<Result<Definition, String>> {
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(10)),
            None => {
                child.kill()?;
                child.wait()?;
                let limit = TIME_LIMIT.as_secs();
                return Ok(Err(format!(
                    "it did not load within {limit} s; a module should only define its app"
                )));
            }
        }
    };
    Ok(match crate::files::read_json(answer) {
        Ok(Answer::Definition(definition)) => serde_json::from_value(definition).map_err(|error| {
            format!("its definition was not understood ({error}); use one version of lapgate and lapgate-kit")
        }),
        Ok(Answer::Error(message)) => Err(message),
        Err(_) => Err(format!("Node ended while loading it ({status}); a module should only define its app")),
    })
}
