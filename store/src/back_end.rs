use crate::{Accounts, CatalogStore, LogStorage, Policies, Readers, Remarks, Store};

/// All that a gateway needs of its store.
pub trait BackEnd: Store + LogStorage + Readers + Accounts + Policies + Remarks + CatalogStore {}

impl<T: Store + LogStorage + Readers + Accounts + Policies + Remarks + CatalogStore> BackEnd for T {}
