//! Whatever a client writes in a forwarded header, the address that trusted proxies add is the one found.
#![no_main]

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use lapgate_proto::forwarded::{caller_of, nth_from_right};

fn find(headers: &[&[u8]], hops: usize) -> Option<IpAddr> {
    nth_from_right(headers.iter().copied(), hops)
}

libfuzzer_sys::fuzz_target!(|input: (IpAddr, Option<u16>, u8, &[u8])| {
    let (client, port, hops, written) = input;
    let hops = usize::from(hops % 4);
    let headers: Vec<_> = written.split(|byte| *byte == b'\n').collect();
    let joined = headers.join(&b',');
    let found = find(&headers, hops);
    assert_eq!(found, find(&[&joined], hops), "repeated headers are one list");
    if let Some(address) = found {
        assert_eq!(find(&[address.to_string().as_bytes()], 1), found);
    }

    let entry = port.map_or(client.to_string(), |port| SocketAddr::new(client, port).to_string());
    let added = entry + &", 10.0.0.1".repeat(hops);
    assert_eq!(find(&[&joined, added.as_bytes()], hops + 1), Some(client));
    assert_eq!(find(&[&[&joined, &b", "[..], added.as_bytes()].concat()], hops + 1), Some(client));
    assert_eq!(find(&[added.as_bytes()], hops + 2), None);

    let caller = caller_of(client);
    assert_eq!(caller_of(caller), caller);
    match client.to_canonical() {
        IpAddr::V4(address) => assert_eq!(caller_of(address.to_ipv6_mapped().into()), address),
        IpAddr::V6(address) => {
            let neighbour = Ipv6Addr::from_bits(address.to_bits() | u128::from(u64::MAX));
            assert_eq!(caller_of(neighbour.into()), caller);
        }
    }
});
