//! Client addresses, as proxies and load balancers write them.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

/// The `hops`th address from the right of a list that may span repeated headers. Entries further left
/// are the client's own words, so a shorter list gives nothing.
pub fn nth_from_right<'a>(headers: impl DoubleEndedIterator<Item = &'a [u8]>, hops: usize) -> Option<IpAddr> {
    let entries =
        headers.rev().flat_map(|header| header.rsplit(|byte| *byte == b',')).map(<[u8]>::trim_ascii);
    parse_address(str::from_utf8(entries.filter(|entry| !entry.is_empty()).nth(hops.checked_sub(1)?)?).ok()?)
}

/// `1.2.3.4`, `1.2.3.4:80`, `::1`, `[::1]` or `[::1]:80`.
fn parse_address(text: &str) -> Option<IpAddr> {
    let bare = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
    bare.parse().ok().or_else(|| Some(text.parse::<SocketAddr>().ok()?.ip()))
}

/// One name for all the addresses of one caller: an IPv6 subscriber holds a whole /64.
pub fn caller_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        v4 => v4,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_is_counted_from_the_right() {
        for (headers, hops, expected) in [
            (&[&b"6.6.6.6, 192.0.2.1"[..]][..], 1, Some("192.0.2.1")),
            (&[b"\xff, 192.0.2.1:443 ,", b"192.0.2.2"], 2, Some("192.0.2.1")),
            (&[b"192.0.2.1"], 2, None),
            (&[b"192.0.2.1"], 0, None),
            (&[b"192.0.2.1, unknown"], 1, None),
            (&[b"[2001:db8:0:1:a::b]:80"], 1, Some("2001:db8:0:1::")),
            (&[b"[2001:db8:0:1::c]"], 1, Some("2001:db8:0:1::")),
            (&[b"::ffff:192.0.2.1"], 1, Some("192.0.2.1")),
        ] {
            let caller =
                nth_from_right(headers.iter().copied(), hops).map(|address| caller_of(address).to_string());
            assert_eq!(caller.as_deref(), expected, "{headers:?}");
        }
    }
}
