//! All that a tab can reach. It has no way to another tab, a peer or a session.

use std::{sync::Arc, time::Duration};

use super::descriptions::Descriptions;
use crate::{audit::Audit, keyring::Keyring, life::Life, meter::Meter, realm::Realm};

/// Shared by the tabs of one realm.
pub struct TabServices {
    pub realm: Arc<Realm>,
    pub keyring: Arc<Keyring>,
    pub audit: Arc<Audit>,
    pub meter: Arc<dyn Meter>,
    pub descriptions: Arc<Descriptions>,
    pub life: Life,
    pub ping_interval: Duration,
}
