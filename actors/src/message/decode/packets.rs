//! Two framings around JSON: socket.io's packets, and Sentry's envelopes.

use super::tree::{Kind, Span, Tree};
use super::{Attempt, ValueId};

/// Long polling puts this between packets.
const PACKET_SEPARATOR: char = '\u{1e}';

impl Tree {
    pub(super) fn socket_io(&mut self, text: &str) -> Attempt {
        self.attempt(|tree| {
            let packets = tree.add_bare(Kind::List)?;
            for packet in text.split(PACKET_SEPARATOR) {
                if tree.packet(packet)?.is_none() {
                    return Ok(None);
                }
            }
            Ok(Some(tree.close_lines(packets)))
        })
    }

    /// `4`, the packet's type, then any of `attachments-`, `/namespace,`, an id, and JSON.
    fn packet(&mut self, packet: &str) -> Attempt {
        let is_digit = |letter: char| letter.is_ascii_digit();
        let (is_event, mut rest) = match packet.as_bytes() {
            [b'1'..=b'6'] => return self.add_bare(Kind::Null).map(Some),
            [b'4', kind @ b'0'..=b'6', ..] => (matches!(kind, b'2' | b'5'), &packet[2..]),
            _ => return Ok(None),
        };
        rest = rest.trim_start_matches(is_digit).strip_prefix('-').unwrap_or(rest);
        if rest.starts_with('/') {
            let Some((_, after)) = rest.split_once(',') else { return Ok(None) };
            rest = after;
        }
        let payload = match rest.trim_start_matches(is_digit) {
            "" => Some(self.add_bare(Kind::Null)?),
            json if json.starts_with(['{', '[']) => self.json_value(json, Span::default())?,
            _ => None,
        };
        if let Some(id) = payload.filter(|id| is_event && self.value(*id).is_list()) {
            self.nodes[id as usize].kind = Kind::Event;
        }
        Ok(payload)
    }

    /// A header line, then items. Each is a line with its `type`, and a payload that need not be JSON.
    pub(super) fn envelope(&mut self, mut rest: &[u8]) -> Attempt {
        if !rest.starts_with(b"{") || memchr::memchr(b'\n', rest.trim_ascii_end()).is_none() {
            return Ok(None);
        }
        self.attempt(|tree| {
            let Some(header) = tree.object_on_line(&mut rest)? else { return Ok(None) };
            let has = |key| tree.member(header, key).is_some();
            let is_empty = tree.value(header).children().next().is_none();
            if has("type") || !(is_empty || has("dsn") || has("sent_at") && has("sdk")) {
                return Ok(None);
            }
            let items = tree.add_bare(Kind::List)?;
            while !rest.is_empty() {
                if tree.item(&mut rest)?.is_none() {
                    return Ok(None);
                }
            }
            tree.close(items);
            Ok(Some(items))
        })
    }

    fn item(&mut self, rest: &mut &[u8]) -> Attempt {
        let item = self.object_on_line(rest)?.filter(|item| self.member(*item, "type").is_some());
        let Some(item) = item else { return Ok(None) };
        let length = self.member(item, "length").and_then(|length| self.value(length).text().parse().ok());
        let payload = match length.map(|length| rest.split_at_checked(length)) {
            None => take_line(rest),
            Some(Some((payload, after))) => {
                *rest = after.strip_prefix(b"\n").unwrap_or(after);
                payload
            }
            Some(None) => return Ok(None),
        };
        let key = self.store("payload");
        let json = str::from_utf8(payload).map_or(Ok(None), |text| self.json_value(text, key))?;
        if json.is_none() {
            self.add(Kind::File, key, Span::default())?;
        }
        self.nodes[item as usize].kind = Kind::Item;
        self.close(item);
        Ok(Some(item))
    }

    fn object_on_line(&mut self, rest: &mut &[u8]) -> Attempt {
        let line = str::from_utf8(take_line(rest)).ok().filter(|line| line.starts_with('{'));
        line.map_or(Ok(None), |line| self.json_value(line, Span::default()))
    }

    fn member(&self, object: ValueId, key: &str) -> Option<ValueId> {
        self.value(object).children().find(|member| member.has_key(key)).map(|member| member.id)
    }
}

fn take_line<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let (line, after) = rest.split_at(memchr::memchr(b'\n', rest).unwrap_or(rest.len()));
    *rest = after.get(1..).unwrap_or_default();
    line
}
