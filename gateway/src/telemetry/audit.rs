//! The audit log's way to stdout, through a thread of its own.

use std::{
    io::Write,
    sync::Arc,
    time::{Duration, Instant},
};

use lapgate_core::audit::Sink;
use parking_lot::{Condvar, Mutex, MutexGuard};

/// Past this many unwritten lines, new ones are dropped and counted: a stalled reader must not stop calls.
const QUEUED_LINES: usize = 16_384;
/// Waking the thread costs more than a call does. So under steady load, routine lines share a write this often.
const GATHER: Duration = Duration::from_millis(100);
/// How many writes a quiet log may make before it gathers.
const BURST: u32 = 100;
/// How long a stalled reader may hold up the exit.
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct StdoutAudit {
    queue: Mutex<Queue>,
    has_work: Condvar,
    is_flushed: Condvar,
}

#[derive(Default)]
struct Queue {
    text: String,
    /// Those that are being written count too.
    lines: usize,
    dropped: u64,
    is_urgent: bool,
    is_gathering: bool,
}

impl StdoutAudit {
    pub fn start() -> std::io::Result<Arc<Self>> {
        Self::writing_to(std::io::stdout())
    }

    fn writing_to(out: impl Write + Send + 'static) -> std::io::Result<Arc<Self>> {
        let audit = Arc::new(Self::default());
        let writer = audit.clone();
        std::thread::Builder::new().name("audit".into()).spawn(move || writer.write_for_ever(out))?;
        Ok(audit)
    }

    pub fn dropped_lines(&self) -> u64 {
        self.queue.lock().dropped
    }

    /// Blocks until every line is written.
    pub fn flush(&self) {
        let mut queue = self.queue.lock();
        queue.is_urgent = true;
        self.has_work.notify_one();
        self.is_flushed.wait_while_for(&mut queue, |queue| queue.lines > 0, FLUSH_PATIENCE);
    }

    fn add(&self, line: &str, is_urgent: bool) {
        let mut queue = self.queue.lock();
        if queue.lines >= QUEUED_LINES {
            queue.dropped += 1;
            return;
        }
        queue.text.push_str(line);
        queue.lines += 1;
        queue.is_urgent |= is_urgent || queue.lines >= QUEUED_LINES / 8;
        if queue.is_urgent || !queue.is_gathering {
            self.has_work.notify_one();
        }
    }

    fn write_for_ever(&self, mut out: impl Write) {
        let (mut queue, mut paid_at) = (self.queue.lock(), Instant::now());
        loop {
            self.has_work.wait_while(&mut queue, |queue| queue.lines == 0);
            let (text, lines) = (std::mem::take(&mut queue.text), queue.lines);
            queue.is_urgent = false;
            if MutexGuard::unlocked(&mut queue, || out.write_all(text.as_bytes())).is_err() {
                queue.dropped += lines as u64;
            }
            queue.lines -= lines;
            self.is_flushed.notify_all();

            let now = Instant::now();
            paid_at = (paid_at.max(now) + GATHER).min(now + GATHER * (BURST + 1));
            if paid_at > now + GATHER * BURST {
                queue.is_gathering = true;
                self.has_work.wait_while_until(
                    &mut queue,
                    |queue| !queue.is_urgent,
                    paid_at - GATHER * BURST,
                );
                queue.is_gathering = false;
            }
        }
    }
}

impl Sink for StdoutAudit {
    fn write(&self, line: String) {
        self.add(&line, true);
    }

    fn write_routine(&self, line: String) {
        self.add(&line, false);
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, pipe};

    use super::*;

    #[test]
    fn lines_keep_their_order_whether_they_are_gathered_or_not() {
        let (reader, writer) = pipe().unwrap();
        let (audit, mut lines) = (StdoutAudit::writing_to(writer).unwrap(), BufReader::new(reader).lines());
        // One write each, so the last of them come after the burst is spent.
        for number in 0..BURST + 3 {
            audit.write_routine(format!("{number}\n"));
            assert_eq!(lines.next().unwrap().unwrap(), number.to_string());
        }
        audit.write_routine("read\n".into());
        audit.write("approved\n".into());
        assert_eq!(lines.take(2).map(Result::unwrap).collect::<Vec<_>>(), ["read", "approved"]);
    }

    #[test]
    fn a_stalled_reader_loses_the_newest_lines_and_they_are_counted() {
        let (reader, writer) = pipe().unwrap();
        let audit = StdoutAudit::writing_to(writer).unwrap();
        audit.write("x".repeat(1 << 22) + "\n");
        for number in 1..QUEUED_LINES + 5 {
            audit.write(format!("{number}\n"));
        }
        assert_eq!(audit.dropped_lines(), 5);
        let last = BufReader::new(reader).lines().nth(QUEUED_LINES - 1).unwrap().unwrap();
        assert_eq!(last, (QUEUED_LINES - 1).to_string());
    }
}
