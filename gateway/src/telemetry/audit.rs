//! The audit log's way to stdout.

use std::io::Write;

use lapgate_core::audit::Sink;
use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};

/// Past this many unwritten lines, new ones are dropped and counted: a stalled reader must not stop calls.
const QUEUED_LINES: usize = 16_384;

pub struct StdoutAudit {
    queue: NonBlocking,
}

impl StdoutAudit {
    /// Dropping the guard flushes the queue.
    pub fn start() -> (Self, WorkerGuard) {
        let (queue, guard) =
            NonBlockingBuilder::default().buffered_lines_limit(QUEUED_LINES).finish(std::io::stdout());
        (Self { queue }, guard)
    }

    pub fn dropped_lines(&self) -> u64 {
        self.queue.error_counter().dropped_lines() as u64
    }
}

impl Sink for StdoutAudit {
    fn write(&self, line: String) {
        // The queue counts what it cannot take.
        let _ = self.queue.clone().write_all(line.as_bytes());
    }
}
