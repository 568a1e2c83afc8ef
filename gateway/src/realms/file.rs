//! Takes up a changed config file, whole or not at all.

use std::{fs, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Result, anyhow, ensure};
use tokio::task::spawn_blocking;

use super::in_force::{InForce, LoadedRealms};
use crate::{
    config::{Config, Reach, RealmConfigs},
    sites::Loader,
    telemetry::metrics::Metrics,
};

/// A text counts once two looks have found it, so that a file is not read half written.
const LOOK_INTERVAL: Duration = Duration::from_millis(400);

pub struct ConfigFile {
    pub path: PathBuf,
    /// `--allow-anonymous`.
    pub allow_anonymous: bool,
    /// All but its realms, as the replica started with it.
    pub started_with: Config,
    /// Whether the text that is in force has any.
    pub names_realms: bool,
    pub loader: Arc<Loader>,
    pub in_force: Arc<InForce>,
    pub metrics: Arc<Metrics>,
}

/// Takes from `known` each realm that has not changed.
pub fn load_all(
    realms: RealmConfigs,
    reach: &Reach,
    loader: &Loader,
    known: &LoadedRealms,
) -> Result<LoadedRealms> {
    let mut loaded = LoadedRealms::new();
    for (name, config) in realms.0 {
        let realm = match known.get(&*name).filter(|known| known.config == *config) {
            Some(known) => known.clone(),
            None => Arc::new(
                loader.load(&name, config.0, reach).map_err(|error| anyhow!("realms.{}.{error:#}", *name))?,
            ),
        };
        loaded.insert(name.0, realm);
    }
    Ok(loaded)
}

impl ConfigFile {
    pub async fn watch(mut self) {
        // A pipe can be read only once.
        if !self.path.is_file() {
            return;
        }
        let (mut last_look, mut judged) = (None, None);
        loop {
            tokio::time::sleep(LOOK_INTERVAL).await;
            let path = self.path.clone();
            let Ok(text) = spawn_blocking(move || fs::read_to_string(path)).await else { return };
            let look = Some(text.map_err(|error| format!("cannot read it as UTF-8 text: {error}")));
            if let Some(text) = &look
                && look == last_look
                && look != judged
            {
                self.judge(text.clone().map_err(anyhow::Error::msg));
                judged = look.clone();
            }
            last_look = look;
        }
    }

    fn judge(&mut self, text: Result<String>) {
        let taken_up = text.and_then(|text| self.take_up(&text));
        self.metrics.note_config_refused(taken_up.is_err());
        if let Err(error) = taken_up {
            let (file, error) = (self.path.display(), format!("{error:#}"));
            tracing::error!(%file, error, "the changed config file is refused, and the last good one stays in force");
        }
    }

    fn take_up(&mut self, text: &str) -> Result<()> {
        let mut config = Config::parse(text)?;
        let names_realms = !config.realms.0.is_empty();
        // That is how a file looks while the program that writes it is slow, or after it has failed.
        ensure!(
            names_realms || !self.names_realms,
            "it names no realm; to remove them all, write `realms: {{default: {{}}}}`"
        );
        let known = self.in_force.of_file();
        let loaded =
            load_all(config.take_realms(self.allow_anonymous), &Reach::Everything, &self.loader, &known)?;

        self.names_realms = names_realms;
        let is_kept =
            |name: &String| known.get(name).zip(loaded.get(name)).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
        let changed: Vec<_> = loaded.keys().filter(|name| !is_kept(name)).cloned().collect();
        if !changed.is_empty() || loaded.len() != known.len() {
            self.in_force.set_of_file(loaded);
            tracing::info!(changed = changed.join(","), "took up the realms of the changed config file");
        }
        if config != self.started_with {
            tracing::warn!("the config file has changed outside `realms`, and that takes a restart");
        }
        Ok(())
    }
}
