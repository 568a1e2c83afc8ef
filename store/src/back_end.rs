use crate::{Accounts, CatalogStore, LogStorage, Policies, Readers, Remarks, SessionGate, Store};

/// All that a gateway needs of its store.
pub trait BackEnd:
    Store + LogStorage + Readers + Accounts + Policies + Remarks + CatalogStore + SessionGate
{
}

impl<T: Store + LogStorage + Readers + Accounts + Policies + Remarks + CatalogStore + SessionGate> BackEnd
    for T
{
}
