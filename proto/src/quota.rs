//! A realm's budgets: one vocabulary for the config file, the custom resource and the admin API.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::admin;

/// The most that any count or rate may be. It keeps the store's arithmetic exact in Lua's doubles.
pub const MAX_COUNT: u32 = 1_000_000_000;
/// The longest that any clock may be: 365 days.
pub const MAX_MS: u64 = 31_536_000_000;
/// The most that any number of bytes may be: 1 TiB.
pub const MAX_BYTES: u64 = 1 << 40;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidQuota(pub(crate) String);

/// `N/second`, `N/minute` or `N/hour`: a bucket of N that refills over the window.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    count: u32,
    window: (&'static str, u64),
}

const WINDOWS: [(&str, u64); 3] = [("second", 1_000), ("minute", 60_000), ("hour", 3_600_000)];

impl Rate {
    pub const fn per_second(count: u32) -> Self {
        Self { count, window: WINDOWS[0] }
    }

    pub const fn per_minute(count: u32) -> Self {
        Self { count, window: WINDOWS[1] }
    }

    pub fn count(self) -> u32 {
        self.count
    }

    pub fn window_ms(self) -> u64 {
        self.window.1
    }

    /// By which rates of different windows compare.
    pub fn per_hour(self) -> u64 {
        u64::from(self.count) * (3_600_000 / self.window_ms())
    }
}

impl FromStr for Rate {
    type Err = InvalidQuota;

    fn from_str(text: &str) -> Result<Self, InvalidQuota> {
        let parse = || {
            let (count, unit) = text.split_once('/')?;
            let count = count.parse().ok().filter(|count| (1..=MAX_COUNT).contains(count))?;
            Some(Self { count, window: WINDOWS.into_iter().find(|(name, _)| *name == unit)? })
        };
        parse().ok_or_else(|| {
            InvalidQuota(format!(
                "{text:?} is not a rate; write N/second, N/minute or N/hour, with N from 1 to {MAX_COUNT}"
            ))
        })
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.count, self.window.0)
    }
}

impl Serialize for Rate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Rate {
    // Failing inside a visitor lets the YAML reader name the value's own key and line.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;
        impl de::Visitor<'_> for Text {
            type Value = Rate;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a rate such as 30/minute")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Rate, E> {
                text.parse().map_err(E::custom)
            }
        }
        deserializer.deserialize_str(Text)
    }
}

/// A whole number that is known to lie in `MIN..=MAX`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Bounded<const MIN: u64, const MAX: u64>(u64);

/// A count that is at least `MIN`.
pub type Count<const MIN: u64> = Bounded<MIN, { MAX_COUNT as u64 }>;
/// A span of milliseconds that is at least `MIN`.
pub type Millis<const MIN: u64> = Bounded<MIN, MAX_MS>;
/// A number of bytes that is at least `MIN`.
pub type Size<const MIN: u64> = Bounded<MIN, MAX_BYTES>;

impl<const MIN: u64, const MAX: u64> Bounded<MIN, MAX> {
    const RANGE: RangeInclusive<u64> = MIN..=MAX;

    /// For defaults: the range is checked at compile time.
    pub const fn of<const VALUE: u64>() -> Self {
        const { assert!(MIN <= VALUE && VALUE <= MAX) };
        Self(VALUE)
    }

    pub fn new(value: u64) -> Result<Self, InvalidQuota> {
        if Self::RANGE.contains(&value) {
            return Ok(Self(value));
        }
        Err(InvalidQuota(format!("{value} is out of range; write a whole number from {MIN} to {MAX}")))
    }

    pub fn get(self) -> u64 {
        self.0
    }
}

impl<'de, const MIN: u64, const MAX: u64> Deserialize<'de> for Bounded<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Number<const MIN: u64, const MAX: u64>;
        impl<const MIN: u64, const MAX: u64> de::Visitor<'_> for Number<MIN, MAX> {
            type Value = Bounded<MIN, MAX>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a whole number from {MIN} to {MAX}")
            }

            fn visit_u64<E: de::Error>(self, value: u64) -> Result<Self::Value, E> {
                Bounded::new(value).map_err(E::custom)
            }

            // Helm renders large numbers as 6.048e+08.
            fn visit_f64<E: de::Error>(self, value: f64) -> Result<Self::Value, E> {
                if value >= 0.0 && value.fract() == 0.0 {
                    return self.visit_u64(value as u64);
                }
                Err(E::invalid_value(de::Unexpected::Float(value), &self))
            }
        }
        deserializer.deserialize_any(Number)
    }
}

/// Some of the quota keys: a config file's, or an override's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct QuotaSpec {
    pub max_sessions: Option<Count<1>>,
    pub max_unauthenticated_sessions: Option<Count<1>>,
    pub max_sessions_per_identity: Option<Count<1>>,
    pub unauthenticated_max_lifetime_ms: Option<Millis<1>>,
    pub idle_ttl_ms: Option<Millis<1>>,
    pub max_resurrectable_sessions: Option<Count<0>>,
    pub rescue_window_ms: Option<Millis<0>>,
    pub max_pairings: Option<Count<1>>,
    pub max_pairings_per_user: Option<Count<1>>,
    pub allocate_rate: Option<Rate>,
    pub call_rate: Option<Rate>,
    pub max_stored_bytes: Option<Size<0>>,
}

/// The budgets in force.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quota {
    pub max_sessions: u64,
    pub max_unauthenticated_sessions: u64,
    pub max_sessions_per_identity: u64,
    pub unauthenticated_max_lifetime_ms: u64,
    pub idle_ttl_ms: u64,
    pub max_resurrectable_sessions: u64,
    pub rescue_window_ms: u64,
    pub max_pairings: u64,
    pub max_pairings_per_user: u64,
    pub allocate_rate: Rate,
    pub call_rate: Rate,
    pub max_stored_bytes: u64,
}

impl QuotaSpec {
    /// Refuses keys that contradict each other.
    pub fn check(&self) -> Result<(), InvalidQuota> {
        self.check_over(&Self::default())
    }

    /// As [`Self::check`], for keys that will override `base`.
    pub fn check_over(&self, base: &Self) -> Result<(), InvalidQuota> {
        let max_sessions = self.over(base).max_sessions;
        match self.max_unauthenticated_sessions.map(Bounded::get) {
            Some(share) if share > max_sessions => Err(InvalidQuota(format!(
                "maxUnauthenticatedSessions is {share}, but may be at most maxSessions ({max_sessions})"
            ))),
            _ => Ok(()),
        }
    }

    /// Each key from `self`, else from `base`, else its default.
    pub fn over(&self, base: &Self) -> Quota {
        macro_rules! pick {
            ($key:ident, $default:expr) => {
                self.$key.or(base.$key).map_or($default, Bounded::get)
            };
        }
        let max_sessions = pick!(max_sessions, 64);
        Quota {
            max_sessions,
            max_unauthenticated_sessions: pick!(max_unauthenticated_sessions, 16).min(max_sessions),
            max_sessions_per_identity: pick!(max_sessions_per_identity, 8),
            unauthenticated_max_lifetime_ms: pick!(unauthenticated_max_lifetime_ms, 1_800_000),
            idle_ttl_ms: pick!(idle_ttl_ms, 1_800_000),
            max_resurrectable_sessions: pick!(
                max_resurrectable_sessions,
                (4 * max_sessions).min(MAX_COUNT.into())
            ),
            rescue_window_ms: pick!(rescue_window_ms, 604_800_000),
            max_pairings: pick!(max_pairings, 100_000),
            max_pairings_per_user: pick!(max_pairings_per_user, 32),
            allocate_rate: self.allocate_rate.or(base.allocate_rate).unwrap_or(Rate::per_minute(30)),
            call_rate: self.call_rate.or(base.call_rate).unwrap_or(Rate::per_minute(600)),
            max_stored_bytes: pick!(max_stored_bytes, 48 * 1024 * 1024),
        }
    }
}

impl Default for Quota {
    fn default() -> Self {
        QuotaSpec::default().over(&QuotaSpec::default())
    }
}

/// The conversions to and from the admin API's message, which has the same field names.
macro_rules! admin_conversions {
    (numbers: $($number:ident $number_key:literal),*; rates: $($rate:ident $rate_key:literal),*) => {
        impl TryFrom<&admin::Quota> for QuotaSpec {
            type Error = InvalidQuota;

            fn try_from(wire: &admin::Quota) -> Result<Self, InvalidQuota> {
                let at = |key: &'static str| move |error: InvalidQuota| InvalidQuota(format!("{key}: {error}"));
                Ok(Self {
                    $($number: wire.$number.map(|n| Bounded::new(n as _)).transpose().map_err(at($number_key))?,)*
                    $($rate: wire.$rate.as_deref().map(str::parse).transpose().map_err(at($rate_key))?,)*
                })
            }
        }

        impl From<QuotaSpec> for admin::Quota {
            fn from(spec: QuotaSpec) -> Self {
                Self {
                    $($number: spec.$number.map(|n| n.get() as _),)*
                    $($rate: spec.$rate.map(|rate| rate.to_string()),)*
                    ..Self::default()
                }
            }
        }

        impl From<Quota> for admin::Quota {
            fn from(quota: Quota) -> Self {
                Self {
                    $($number: Some(quota.$number as _),)*
                    $($rate: Some(quota.$rate.to_string()),)*
                    ..Self::default()
                }
            }
        }
    };
}

admin_conversions! {
    numbers:
        max_sessions "maxSessions",
        max_unauthenticated_sessions "maxUnauthenticatedSessions",
        max_sessions_per_identity "maxSessionsPerIdentity",
        unauthenticated_max_lifetime_ms "unauthenticatedMaxLifetimeMs",
        idle_ttl_ms "idleTtlMs",
        max_resurrectable_sessions "maxResurrectableSessions",
        rescue_window_ms "rescueWindowMs",
        max_pairings "maxPairings",
        max_pairings_per_user "maxPairingsPerUser",
        max_stored_bytes "maxStoredBytes";
    rates: allocate_rate "allocateRate", call_rate "callRate"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(json: &str) -> QuotaSpec {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn an_override_wins_field_by_field_and_defaults_follow_max_sessions() {
        let quota = spec(r#"{"maxSessions":3}"#).over(&spec(r#"{"maxSessions":99,"idleTtlMs":6.0e3}"#));
        assert_eq!(
            (quota.max_sessions, quota.max_unauthenticated_sessions, quota.max_resurrectable_sessions),
            (3, 3, 12)
        );
        assert_eq!(quota.idle_ttl_ms, 6000);
    }

    #[test]
    fn an_anonymous_share_above_the_total_is_refused() {
        let share = spec(r#"{"maxUnauthenticatedSessions":65}"#);
        assert!(share.check().is_err());
        assert_eq!(share.check_over(&spec(r#"{"maxSessions":65}"#)), Ok(()));
    }

    #[test]
    fn rates_have_one_spelling() {
        assert_eq!("5/hour".parse::<Rate>().unwrap().window_ms(), 3_600_000);
        for bad in ["", "5", "0/second", "5/day", "-1/minute", "1.5/second", "1000000001/hour"] {
            assert!(bad.parse::<Rate>().is_err(), "{bad}");
        }
    }

    #[test]
    fn the_admin_message_is_checked_like_the_file() {
        let error = QuotaSpec::try_from(&admin::Quota { max_sessions: Some(0), ..Default::default() });
        assert!(error.unwrap_err().to_string().starts_with("maxSessions: 0 is out of range"));
    }
}
