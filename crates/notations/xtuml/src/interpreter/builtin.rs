//! The standard external entities, which many models use without declaring them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Timelike};
use specwalk_core::Severity;

use super::{Flow, Run};
use crate::model::Type::{self, Boolean, Date, Event, Integer, Real, String as Text, Timer, Void};
use crate::model::{Field, Routine};
use crate::value::Value;

/// A line of the log stays in memory, so it counts as this many steps.
const STEPS_PER_LINE: usize = 100;
/// In microseconds.
const SECOND: i64 = 1_000_000;

pub struct Builtin {
    pub entity: &'static str,
    pub name: &'static str,
    pub parameters: &'static [(&'static str, Type)],
    pub returns: &'static Type,
    pub run: fn(&mut Run, &[Value]) -> Flow<Value>,
}

macro_rules! builtins {
    ($($entity:ident::$name:ident($($parameter:ident: $ty:ident),*) -> $returns:ident = $run:expr;)*) => {
        static BUILTINS: &[Builtin] = &[$(Builtin {
            entity: stringify!($entity),
            name: stringify!($name),
            parameters: &[$((stringify!($parameter), $ty)),*],
            returns: &$returns,
            run: $run,
        }),*];
    };
}

builtins! {
    LOG::LogSuccess(message: Text) -> Void = nothing;
    LOG::LogFailure(message: Text) -> Void = nothing;
    LOG::LogInfo(message: Text) -> Void = nothing;
    LOG::LogInteger(message: Integer) -> Void = nothing;
    LOG::LogReal(r: Real, message: Text) -> Void = nothing;
    LOG::LogDate(d: Date, message: Text) -> Void = nothing;
    LOG::LogTime(t: Integer, message: Text) -> Void = nothing;

    ARCH::shutdown() -> Void = |run, _| { run.stopped = true; Ok(Value::Void) };
    ARCH::openURL(url: Text) -> Void = nothing;

    TIM::timer_start(microseconds: Integer, event_inst: Event) -> Timer = |run, a| start_timer(run, a, false);
    TIM::timer_start_recurring(microseconds: Integer, event_inst: Event) -> Timer = |run, a| start_timer(run, a, true);
    TIM::timer_cancel(timer_inst_ref: Timer) -> Boolean = |run, a| Ok(Value::Boolean(run.clock.cancel(timer(&a[0]))));
    TIM::timer_remaining_time(timer_inst_ref: Timer) -> Integer = remaining_time;
    TIM::timer_reset_time(timer_inst_ref: Timer, microseconds: Integer) -> Boolean = reset_time;
    TIM::timer_add_time(timer_inst_ref: Timer, microseconds: Integer) -> Boolean = add_time;

    TIM::current_clock() -> Integer = |run, _| Ok(Value::Integer(run.clock.timestamp()));
    TIM::current_seconds() -> Integer = |run, _| Ok(Value::Integer(run.clock.timestamp() / SECOND));
    TIM::current_date() -> Date = |run, _| Ok(Value::Date(run.clock.date()));
    TIM::create_date(year: Integer, month: Integer, day: Integer, hour: Integer, minute: Integer, second: Integer)
        -> Date = |run, a| instant(run, a).map(Value::Date);
    TIM::get_second(date: Date) -> Integer = |run, a| part(run, a, |date| date.second().into());
    TIM::get_minute(date: Date) -> Integer = |run, a| part(run, a, |date| date.minute().into());
    TIM::get_hour(date: Date) -> Integer = |run, a| part(run, a, |date| date.hour().into());
    TIM::get_day(date: Date) -> Integer = |run, a| part(run, a, |date| date.day().into());
    TIM::get_month(date: Date) -> Integer = |run, a| part(run, a, |date| date.month().into());
    TIM::get_year(date: Date) -> Integer = |run, a| part(run, a, |date| date.year().into());
    TIM::set_epoch(year: Integer, month: Integer, day: Integer) -> Void = set_epoch;
    TIM::set_time(year: Integer, month: Integer, day: Integer, hour: Integer, minute: Integer, second: Integer,
        microsecond: Integer) -> Integer = set_time;
    TIM::advance_time(microseconds: Integer) -> Integer = advance_time;
    TIM::time_of_day(timeval: Integer) -> Integer = time_of_day;
    TIM::timestamp_to_string(timestamp: Integer) -> Text = to_text;
    TIM::timestamp_format(timestamp: Integer, format: Text) -> Text = format_timestamp;

    MATH::sqrt(x: Real) -> Real = |run, a| Ok(Value::Real(a[0].as_real().ok_or_else(|| run.mismatch())?.sqrt()));

    STRING::itoa(i: Integer) -> Text = to_text;
    STRING::atoi(s: Text) -> Integer = to_integer;
    STRING::strlen(s: Text) -> Integer = |run, a| Ok(Value::Integer(text(run, &a[0])?.encode_utf16().count() as i64));
    STRING::substr(s: Text, begin: Integer, end: Integer) -> Text = substring;
    STRING::indexof(haystack: Text, needle: Text) -> Integer = index_of;
    STRING::trim(s: Text) -> Text = |run, a| Ok(Value::string(text(run, &a[0])?.trim_matches(|letter| letter <= ' ')));
    STRING::quote() -> Text = |_, _| Ok(Value::string("\""));
    STRING::escapetics(s: Text) -> Text = |run, a| replace(run, &a[0], "'", "''");
    STRING::unescapetics(s: Text) -> Text = |run, a| replace(run, &a[0], "''", "'");
    STRING::replaceall(s: Text, pattern: Text, replacement: Text) -> Text = replace_all;

    NVS::format() -> Integer = succeed;
    NVS::version(first: Integer, second: Integer) -> Integer = succeed;
    NVS::checksum(first: Integer, second: Integer) -> Integer = succeed;
    PERSIST::commit() -> Integer = succeed;
}

pub fn find(entity: &str, name: &str) -> Option<&'static Builtin> {
    bridges(entity).find(|builtin| builtin.name.eq_ignore_ascii_case(name))
}

pub fn names(entity: &str) -> impl Iterator<Item = &'static str> {
    bridges(entity).map(|builtin| builtin.name)
}

fn bridges(entity: &str) -> impl Iterator<Item = &'static Builtin> {
    BUILTINS.iter().filter(move |builtin| builtin.entity.eq_ignore_ascii_case(entity))
}

/// Models declare these bridges with all sorts of parameters, and any will do.
pub fn is_log(entity: &str, name: &str) -> bool {
    find(entity, name).is_some_and(|builtin| builtin.entity == "LOG")
}

/// The built-in for a declared bridge, and where the bridge has each of its parameters.
pub fn bind(entity: &str, bridge: &Routine) -> Option<(&'static Builtin, Vec<usize>)> {
    let builtin = find(entity, &bridge.name)?;
    let place = |(name, _): &(&str, Type)| {
        bridge.parameters.iter().position(|field| field.name.eq_ignore_ascii_case(name))
    };
    match (builtin.parameters.len(), bridge.parameters.len()) {
        (1, 1) => Some((builtin, vec![0])),
        _ => Some((builtin, builtin.parameters.iter().map(place).collect::<Option<_>>()?)),
    }
}

impl Run<'_> {
    /// Writes the bridge's name, then its other arguments, then its message.
    pub(super) fn write_log(&mut self, bridge: &Routine, base: usize) -> Flow<()> {
        let mut arguments: Vec<(&Field, &Value)> =
            bridge.parameters.iter().zip(&self.stack[base + 1..]).collect();
        arguments.sort_by_key(|(parameter, _)| parameter.name == "message");
        let shown = arguments.into_iter().map(|(parameter, value)| match value {
            Value::String(text) => text.to_string(),
            Value::Real(real) => format!("{real:?}"),
            &Value::Date(date) => calendar(date).map(|date| date.to_string()).unwrap_or_default(),
            _ => specwalk_core::show_value(&self.program.schema.write_json(
                &parameter.ty,
                value,
                &mut 100,
            )),
        });
        let message = shown.collect::<Vec<_>>().join("  ");
        self.charge(STEPS_PER_LINE + message.len())?;
        if bridge.name.eq_ignore_ascii_case("LogSuccess") {
            self.totals.successes += 1;
        } else if bridge.name.eq_ignore_ascii_case("LogFailure") {
            self.totals.failures += 1;
            self.fail(|run| {
                run.diagnostic(
                    Severity::Error,
                    "log-failure",
                    format!("the model logs a failure: {message}"),
                )
            });
        }
        self.log.push(format!("{}:  {message}", bridge.name));
        Ok(())
    }
}

fn nothing(_: &mut Run, _: &[Value]) -> Flow<Value> {
    Ok(Value::Void)
}

/// Nothing is kept between runs, so storing always succeeds.
fn succeed(_: &mut Run, _: &[Value]) -> Flow<Value> {
    Ok(Value::Integer(0))
}

fn integer(run: &Run, value: &Value) -> Flow<i64> {
    value.as_integer().ok_or_else(|| run.mismatch())
}

fn text<'v>(run: &mut Run, value: &'v Value) -> Flow<&'v str> {
    let Value::String(text) = value else { return Err(run.mismatch()) };
    run.charge_text(text.len()).map(|()| text.as_str())
}

/// No timer has the number 0, which therefore stands for one that was never started.
fn timer(value: &Value) -> u64 {
    if let Value::Timer(timer) = value { *timer } else { 0 }
}

fn start_timer(run: &mut Run, arguments: &[Value], recurring: bool) -> Flow<Value> {
    let Value::Event(event) = &arguments[1] else {
        return Err(run.fault("the event has not been created"));
    };
    let ((), delay) = (run.make_room()?, integer(run, &arguments[0])?);
    Ok(Value::Timer(run.clock.start(delay, recurring, event.clone(), run.frame.statement)))
}

fn remaining_time(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    Ok(Value::Integer(
        run.clock.due(timer(&arguments[0])).map_or(0, |due| (due - run.clock.now).max(0)),
    ))
}

fn reset_time(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    let delay = integer(run, &arguments[1])?;
    Ok(Value::Boolean(run.clock.reset(timer(&arguments[0]), delay)))
}

fn add_time(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    let (timer, more) = (timer(&arguments[0]), integer(run, &arguments[1])?);
    Ok(Value::Boolean(
        run.clock.due(timer).is_some_and(|due| run.clock.set_due(timer, due.saturating_add(more))),
    ))
}

fn calendar(date: i64) -> Option<NaiveDateTime> {
    DateTime::from_timestamp_micros(date).map(|date| date.naive_utc())
}

/// The date of a year, month, day and any smaller parts, each of which must be in its range.
fn instant(run: &Run, parts: &[Value]) -> Flow<i64> {
    let part = |index: usize| parts.get(index).map_or(Some(0), Value::as_integer);
    let natural = |index: usize| u32::try_from(part(index)?).ok();
    let build = || {
        let day = NaiveDate::from_ymd_opt(part(0)?.try_into().ok()?, natural(1)?, natural(2)?)?;
        // The library takes a second more, as a leap second.
        let microsecond = natural(6).filter(|&count| i64::from(count) < SECOND)?;
        day.and_hms_micro_opt(natural(3)?, natural(4)?, natural(5)?, microsecond)
    };
    let date = build().ok_or_else(|| run.fault("there is no such date or time of day"))?;
    Ok(date.and_utc().timestamp_micros())
}

fn part(run: &Run, arguments: &[Value], part: fn(NaiveDateTime) -> i64) -> Flow<Value> {
    let Value::Date(date) = arguments[0] else { return Err(run.mismatch()) };
    Ok(Value::Integer(part(calendar(date).ok_or_else(|| run.fault("the date is out of range"))?)))
}

fn set_epoch(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    run.clock.epoch = instant(run, arguments)?;
    Ok(Value::Void)
}

fn set_time(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    run.clock.start = instant(run, arguments)?.saturating_sub(run.clock.now);
    Ok(Value::Integer(run.clock.timestamp()))
}

fn advance_time(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    run.clock.start = run.clock.start.saturating_add(integer(run, &arguments[0])?);
    Ok(Value::Integer(run.clock.timestamp()))
}

fn time_of_day(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    let date = integer(run, &arguments[0])?.saturating_add(run.clock.epoch);
    Ok(Value::Integer(date.rem_euclid(24 * 60 * 60 * SECOND)))
}

fn to_text(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    Ok(Value::string(integer(run, &arguments[0])?.to_string()))
}

fn to_integer(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    let digits = text(run, &arguments[0])?;
    digits.parse().map(Value::Integer).map_err(|_| run.fault(format!("{digits:?} is no integer")))
}

/// Takes the numeric fields of a Java date pattern, and its quoted text.
fn format_timestamp(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    let date = calendar(integer(run, &arguments[0])?.saturating_add(run.clock.epoch));
    let date = date.ok_or_else(|| run.fault("the date is out of range"))?;
    let pattern: Vec<char> = text(run, &arguments[1])?.chars().collect();
    let (mut out, mut quoted) = (String::new(), false);
    for field in pattern.chunk_by(|a, b| a == b) {
        let width = field.len();
        let number = match field[0] {
            '\'' => {
                out += &"'".repeat(width / 2);
                quoted ^= width % 2 == 1;
                continue;
            }
            // These enclose what is left out if a date lacks its fields, and ours have them all.
            '[' | ']' if !quoted => continue,
            letter if quoted || !letter.is_ascii_alphabetic() => {
                out.extend(field);
                continue;
            }
            'y' | 'u' if width == 2 => date.year().unsigned_abs() % 100,
            'y' | 'u' => date.year().unsigned_abs(),
            'M' if width <= 2 => date.month(),
            'd' => date.day(),
            'D' => date.ordinal(),
            'H' => date.hour(),
            'h' => date.hour12().1,
            'm' => date.minute(),
            's' => date.second(),
            'S' if width <= 9 => date.nanosecond() / 10u32.pow(9 - width as u32),
            _ => {
                return Err(run.fault(format!(
                    "the date field `{}` is not supported",
                    String::from_iter(field)
                )));
            }
        };
        let digits = number.to_string();
        out += &("0".repeat(width.saturating_sub(digits.len())) + &digits);
    }
    Ok(Value::string(out))
}

/// Lengths and positions count UTF-16 units, as Java's do.
fn substring(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    let bound =
        |index: usize, open| Ok(usize::try_from(integer(run, &arguments[index])?).unwrap_or(open));
    let (begin, end): (Flow<usize>, Flow<usize>) = (bound(1, 0), bound(2, usize::MAX));
    let units = text(run, &arguments[0])?.encode_utf16().take(end?).skip(begin?);
    Ok(Value::string(String::from_utf16_lossy(&Vec::from_iter(units))))
}

fn index_of(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    let (haystack, needle) = (text(run, &arguments[0])?, text(run, &arguments[1])?);
    Ok(Value::Integer(
        haystack.find(needle).map_or(-1, |at| haystack[..at].encode_utf16().count() as i64),
    ))
}

fn replace_all(run: &mut Run, arguments: &[Value]) -> Flow<Value> {
    let (pattern, replacement) = (text(run, &arguments[1])?, text(run, &arguments[2])?);
    let within = text(run, &arguments[0])?;
    run.replace_matches(within, pattern, replacement).map(Value::string)
}

fn replace(run: &mut Run, within: &Value, from: &str, to: &str) -> Flow<Value> {
    let within = text(run, within)?;
    run.charge_text(within.matches(from).count().saturating_mul(to.len()))?;
    Ok(Value::string(within.replace(from, to)))
}
