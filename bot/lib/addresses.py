"""Which IP addresses are the public internet's, and so lead to nothing that only Pulse's machine reaches."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

# Python counts these as global, at least in some versions. The last is Azure's service for its own machines.
_NOT_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")))
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_ISATAP = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")


def is_public(text: str) -> bool:
    """An IPv6 address that carries an IPv4 one is public only if that one is."""
    try:
        address = ip_address(text)
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        last = IPv4Address(address.packed[12:])
        if address.ipv4_mapped or address in _NAT64:
            return is_public(str(last))
        if address.sixtofour:
            return is_public(str(address.sixtofour))
        if address not in _GLOBAL_UNICAST or (address.packed[8:12] in _ISATAP and not is_public(str(last))):
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _NOT_PUBLIC)
