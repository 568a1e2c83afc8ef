//! The clocks of a grant, which a test with real processes cannot wait out.

use std::net::{IpAddr, Ipv4Addr};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use lapgate_core::{
    refusal::Refusal,
    services::SignInServices,
    sign_in::{
        ClientInfo, Consent, Credential, OAuthSecret, Redemption, Scope, TokenError, TokenPair, Visit,
    },
};
use lapgate_store::Digest;

use crate::fleet::*;

const ADDRESS: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const HOUR_MS: u64 = 3_600_000;
const DAY_MS: u64 = 24 * HOUR_MS;

struct Client<'a>(&'a SignInServices);

impl Client<'_> {
    async fn code(&self) -> String {
        let client =
            &ClientInfo { id: "cli".into(), name: "CLI".into(), is_claimed: false, host: String::new() };
        let code_challenge = &BASE64_URL_SAFE_NO_PAD.encode(Digest::of("verifier").0);
        let consent = Consent {
            uid: "ada",
            address: ADDRESS,
            client,
            scope: Scope::Act,
            redirect_uri: "app:",
            code_challenge,
        };
        self.0.grants.allow(&consent).await.unwrap()
    }

    async fn exchange(&self, code: &str) -> Result<TokenPair, TokenError> {
        self.0
            .tokens
            .redeem(code, Redemption::Code { verifier: "verifier", redirect_uri: None }, "cli", ADDRESS)
            .await
    }

    async fn sign_in(&self) -> TokenPair {
        self.exchange(&self.code().await).await.unwrap()
    }

    async fn refresh(&self, pair: &TokenPair) -> Result<TokenPair, TokenError> {
        self.0.tokens.redeem(&pair.refresh, Redemption::Refresh { scope: None }, "cli", ADDRESS).await
    }

    async fn call(&self, access: &str) -> Result<(), Refusal> {
        let credential = Credential::Own(OAuthSecret::parse(access).unwrap());
        self.0.assistants.check(Visit { address: ADDRESS, credential, session: None }, None).await.map(drop)
    }
}

fn is_invalid(answer: Result<TokenPair, TokenError>) -> bool {
    matches!(answer, Err(TokenError::InvalidGrant(_)))
}

#[tokio::test(start_paused = true)]
async fn a_code_lasts_a_minute_an_access_token_an_hour_and_an_idle_grant_thirty_days() {
    let fleet = Fleet::new();
    let node = fleet.start("only").await;
    let client = Client(&node.realm().sign_in);
    let (early, late) = (client.code().await, client.code().await);
    fleet.clock.advance_ms(59_000);
    let pair = client.exchange(&early).await.unwrap();
    fleet.clock.advance_ms(1000);
    assert!(is_invalid(client.exchange(&late).await));

    fleet.clock.advance_ms(HOUR_MS - 2000);
    assert_eq!(client.call(&pair.access).await, Ok(()));
    assert_eq!(client.call(&pair.refresh).await, Err(Refusal::AuthFailed));
    fleet.clock.advance_ms(1000);
    assert_eq!(client.call(&pair.access).await, Err(Refusal::AuthFailed));

    let mut pair = pair;
    for _ in 0..2 {
        fleet.clock.advance_ms(29 * DAY_MS);
        pair = client.refresh(&pair).await.unwrap();
        assert_eq!(client.call(&pair.access).await, Ok(()));
        settle().await;
    }
    fleet.clock.advance_ms(30 * DAY_MS);
    assert!(is_invalid(client.refresh(&pair).await));
}

#[tokio::test(start_paused = true)]
async fn a_spent_refresh_token_repeats_its_answer_for_ten_seconds_and_then_ends_the_grant() {
    let fleet = Fleet::new();
    let (one, other) = (fleet.start("one").await, fleet.start("other").await);
    let (here, there) = (Client(&one.realm().sign_in), Client(&other.realm().sign_in));
    let spent = here.sign_in().await;
    let current = here.refresh(&spent).await.unwrap();
    settle().await;

    fleet.clock.advance_ms(9000);
    let repeated = there.refresh(&spent).await.unwrap();
    assert_eq!((&repeated.access, &repeated.refresh), (&current.access, &current.refresh));

    fleet.clock.advance_ms(1000);
    assert!(is_invalid(there.refresh(&spent).await));
    assert_eq!(here.call(&current.access).await, Err(Refusal::AuthFailed));
    assert_eq!(fleet.audited("grant-revoked"), [serde_json::json!({ "by": "reuse" })]);
}
