//! Admits a tab's socket, and gives it the pairing. Whatever can be refused is refused before the upgrade.

use std::{sync::Arc, time::Duration};

use lapgate_proto::quota::Rate;
use lapgate_store::{Bearer, ChargeId, Owner, Pairing, SocketId, Status, Tid};

use crate::{
    allocations::Allocations,
    journal,
    keyring::Purpose,
    pairings::Issuer,
    principal::Person,
    refusal::Refusal,
    relay::Relay,
    secret::Token,
    secret_index::SecretIndex,
    signed::Signer,
    tabs::{self, FrameRoom, Registration, Socket, Tab, TabServices, Tabs},
    users::Users,
};

/// Ends the fight of two tabs that hold one token.
const TAKEOVER_RATE: Rate = Rate::per_minute(12);
const TICKET_LIFE_MS: u64 = 30_000;

pub struct Sockets {
    pub(crate) for_tabs: Arc<TabServices>,
    pub(crate) tabs: Arc<Tabs>,
    pub(crate) secrets: Arc<SecretIndex>,
    pub(crate) issuer: Arc<Issuer>,
    pub(crate) allocations: Arc<Allocations>,
    pub(crate) users: Arc<Users>,
    pub(crate) relay: Arc<Relay>,
}

/// What a socket's handshake says.
pub struct Handshake<'a> {
    pub token: Token,
    pub has_journal: bool,
    /// From [`Sockets::prove`].
    pub ticket: Option<&'a str>,
}

/// A tab that has its pairing, and waits for the upgrade. If it is dropped, the tab counts as moving.
pub struct Admitted {
    registration: Registration,
    token_life: Duration,
}

impl Admitted {
    pub fn frame_room(&self) -> FrameRoom {
        self.registration.tab.frame_room()
    }

    /// Runs for as long as the socket lasts.
    pub fn serve(self, socket: impl Socket) -> impl Future<Output = ()> + Send {
        tabs::serve(self.registration, socket, self.token_life)
    }
}

fn check_owner(pairing: &Pairing, person: &Person) -> Result<(), Refusal> {
    match (pairing.uid.as_deref(), person.uid()) {
        (Some(_), None) => Err(Refusal::IdentityLapsed),
        (Some(owner), Some(uid)) if owner != uid => Err(Refusal::OtherUser),
        _ => Ok(()),
    }
}

impl Sockets {
    /// `person` finds out who is at the browser, and is awaited only if the pairing is held to its user.
    /// `found` gets the pairing and its user once they are known, for the audit line of a refusal.
    pub async fn admit(
        &self,
        Handshake { token, has_journal, ticket }: Handshake<'_>,
        person: impl Future<Output = Result<Person, Refusal>>,
        found: &mut Option<(Tid, Option<String>)>,
    ) -> Result<Admitted, Refusal> {
        if self.for_tabs.life.draining.is_cancelled() {
            return Err(Refusal::Unavailable("this replica is draining"));
        }
        let (bearer, pairing) = self.secrets.verify(token).await?;
        *found = Some((bearer.tid, pairing.uid.clone()));
        if pairing.owner_only {
            check_owner(&pairing, &person.await?)?;
        } else if self.needs_ticket(&pairing)
            && !self.signer(&bearer.tid).is_ticket(ticket.unwrap_or_default())
        {
            return Err(Refusal::IdentityLapsed);
        }
        let token_life_ms = pairing.expires_at - pairing.now;
        // Until its first socket, a pairing has its places only for a few minutes.
        if pairing.status == Status::AwaitingWs
            && !self.issuer.prolong(bearer, pairing.uid.as_deref(), token_life_ms).await?
        {
            return Err(Refusal::AuthFailed);
        }
        if let Some(uid) = &pairing.uid {
            self.users.admit_tab(uid, bearer, token_life_ms).await?;
        }
        if pairing.owner.is_some() {
            self.allocations
                .spend(&format!("takeover {}", bearer.tid), TAKEOVER_RATE, ChargeId::random())
                .await?;
        }
        let registration = self.attach(journal::new_socket_id(has_journal), bearer, pairing).await?;
        Ok(Admitted { registration, token_life: Duration::from_millis(token_life_ms) })
    }

    /// Keeps, for an administrator, why this token's socket was refused.
    pub async fn note_refused(&self, token: Token, refusal: &Refusal) {
        let why = match refusal {
            Refusal::ForeignOrigin => "its socket was refused: the origin is not allowed",
            Refusal::Invalid(_) => "its socket came with no Upgrade; a proxy may have stripped it",
            Refusal::IdentityLapsed => "its socket was refused: nobody is signed in to the app",
            Refusal::OtherUser => "its socket was refused: another user is signed in to the app",
            Refusal::Blocked => "its socket was refused: the user is blocked",
            _ => return,
        };
        if let Ok((bearer, _)) = self.secrets.verify(token).await {
            self.for_tabs.realm.note_absence(bearer.tid, why).await;
        }
    }

    /// The mint or claim that made a token has proved the identity for its first socket.
    fn needs_ticket(&self, pairing: &Pairing) -> bool {
        let has_had_socket = pairing.owner.is_some() || pairing.status == Status::PendingResume;
        self.for_tabs.realm.settings().recheck_identity_ms > 0 && pairing.uid.is_some() && has_had_socket
    }

    fn signer<'a>(&'a self, tid: &'a Tid) -> Signer<'a> {
        Signer { keyring: &self.for_tabs.keyring, purpose: Purpose::Identity, about: tid.as_bytes() }
    }

    /// Tells a page, which cannot see why its socket was refused, whether its person is still the pairing's. The
    /// ticket that it returns says so for a socket that cannot carry the identity itself.
    pub async fn prove(&self, person: &Person, tid: Tid) -> Result<String, Refusal> {
        let pairing = self.for_tabs.realm.read_pairing(tid).await?.filter(|pairing| pairing.token.is_some());
        check_owner(&pairing.ok_or(Refusal::NotYours)?, person)?;
        Ok(self.signer(&tid).ticket(TICKET_LIFE_MS))
    }

    async fn attach(
        &self,
        socket: SocketId,
        bearer: Bearer,
        pairing: Pairing,
    ) -> Result<Registration, Refusal> {
        let realm = &self.for_tabs.realm;
        let registration = self.tabs.register(Tab::new(self.for_tabs.clone(), socket, bearer, pairing.uid));
        let tab = &registration.tab;
        let owner = Owner { replica: self.relay.replica.clone(), socket: tab.socket };
        let attaching = realm.store.attach_tab(
            realm.key(bearer.tid),
            bearer.token,
            realm.settings().sliding_ttl_ms,
            &owner,
        );
        let attached = attaching.await?.ok_or(Refusal::AuthFailed)?;
        tab.note_attached(attached.resumed);
        if let Some(replaced) = &attached.replaced {
            self.relay.dismiss(replaced, false);
        }
        tab.audit(None, "claim", |detail| {
            let detail = detail.value("transport", "ws").value("repair", attached.resumed);
            if attached.replaced.is_some() { detail.value("takeover", true) } else { detail }
        });
        Ok(registration)
    }
}
