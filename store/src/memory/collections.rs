//! The two shapes of Redis that the model needs: sorted sets, and keys that expire.

use std::{
    collections::{BTreeSet, HashMap},
    hash::Hash,
    ops::Bound,
};

/// Members ordered by score, then by themselves.
pub struct Scores<K> {
    by_member: HashMap<K, u64>,
    order: BTreeSet<(u64, K)>,
}

impl<K> Default for Scores<K> {
    fn default() -> Self {
        Self { by_member: HashMap::new(), order: BTreeSet::new() }
    }
}

impl<K: Copy + Ord + Hash> Scores<K> {
    pub fn set(&mut self, member: K, score: u64) {
        if let Some(old) = self.by_member.insert(member, score) {
            self.order.remove(&(old, member));
        }
        self.order.insert((score, member));
    }

    pub fn remove(&mut self, member: K) {
        if let Some(score) = self.by_member.remove(&member) {
            self.order.remove(&(score, member));
        }
    }

    pub fn score(&self, member: K) -> Option<u64> {
        self.by_member.get(&member).copied()
    }

    pub fn count(&self) -> u64 {
        self.by_member.len() as u64
    }

    pub fn order(&self) -> &BTreeSet<(u64, K)> {
        &self.order
    }

    /// At most `limit` members with a score of at most `up_to`, lowest first.
    pub fn lowest(&self, up_to: u64, limit: usize) -> Vec<K> {
        self.order
            .iter()
            .take_while(|(score, _)| *score <= up_to)
            .take(limit)
            .map(|(_, member)| *member)
            .collect()
    }

    /// At most `size` members that come `after` this one and have a score above `floor`, lowest first.
    pub fn page(&self, after: Option<(u64, K)>, floor: u64, size: usize) -> impl Iterator<Item = (u64, K)> {
        let rest = self.order.range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
        rest.copied().skip_while(move |(score, _)| *score <= floor).take(size)
    }

    /// Removes what [`Self::lowest`] finds, and returns it.
    pub fn take_lowest(&mut self, up_to: u64, limit: usize) -> Vec<K> {
        let members = self.lowest(up_to, limit);
        members.iter().for_each(|member| self.remove(*member));
        members
    }
}

/// As in Redis, an entry is still there in the millisecond of its expiry.
pub struct Expiring<K, V> {
    values: HashMap<K, (V, u64)>,
    order: BTreeSet<(u64, K)>,
}

impl<K, V> Default for Expiring<K, V> {
    fn default() -> Self {
        Self { values: HashMap::new(), order: BTreeSet::new() }
    }
}

impl<K: Copy + Ord + Hash, V> Expiring<K, V> {
    pub fn insert(&mut self, key: K, value: V, expiry: u64) {
        if let Some((_, old)) = self.values.insert(key, (value, expiry)) {
            self.order.remove(&(old, key));
        }
        self.order.insert((expiry, key));
    }

    pub fn get(&mut self, key: K, now: u64) -> Option<&mut V> {
        self.values.get_mut(&key).filter(|(_, expiry)| now <= *expiry).map(|(value, _)| value)
    }

    /// Removes the entry, and returns it if it was still good.
    pub fn take(&mut self, key: K, now: u64) -> Option<V> {
        let (value, expiry) = self.values.remove(&key)?;
        self.order.remove(&(expiry, key));
        if now <= expiry { Some(value) } else { None }
    }

    pub fn expiry(&self, key: K) -> Option<u64> {
        self.values.get(&key).map(|(_, expiry)| *expiry)
    }

    pub fn expire_at(&mut self, key: K, expiry: u64, now: u64) {
        if let Some(value) = self.take(key, now) {
            self.insert(key, value, expiry);
        }
    }

    pub fn reclaim(&mut self, now: u64) {
        while let Some(&(_, key)) = self.order.first().filter(|(expiry, _)| *expiry < now) {
            self.take(key, now);
        }
    }
}
