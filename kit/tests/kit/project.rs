use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Project(TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn run(&self, arguments: &str) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lapgate-kit"));
        let output = command.args(arguments.split(' ')).current_dir(self.0.path()).output().unwrap();
        Run {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// The output of a run that had nothing to complain about.
    #[track_caller]
    pub fn clean(&self) -> Value {
        assert_eq!(self.stderr, "");
        self.json()
    }

    #[track_caller]
    pub fn warned(&self, warning: &str) -> Value {
        assert!(self.stderr.contains(warning), "expected {warning:?} in:\n{}", self.stderr);
        self.json()
    }

    #[track_caller]
    pub fn failed(&self, error: &str) {
        assert!(self.stderr.contains(error), "expected {error:?} in:\n{}", self.stderr);
        assert_eq!((self.code, self.stdout.as_str()), (Some(1), ""), "{}", self.stderr);
    }
}

pub fn annotate(source: &str) -> Run {
    Project::with(&[("msg.ts", source)]).run("annotations msg.ts")
}

/// `comment` stands above the variant `sow`, its first character at line 2, column 7.
pub fn variant_with(comment: &str) -> Run {
    annotate(&format!("type Msg =\n  /** {comment} */\n  | {{ type: 'sow' }}\n  | {{ type: 'reap' }}\n"))
}

/// `field` belongs to the variant `sow`, and starts at line 2, column 3.
pub fn message_field(field: &str) -> Run {
    annotate(&format!("type Msg = {{ type: 'sow'\n  {field}\n}}\n"))
}
