use notepulse::config::{Config, Delivery};

use crate::support::{folder_with, notepulse, project, run};

fn load(toml: &str, variables: &[(&str, &str)]) -> notepulse::Result<Config> {
    let folder = folder_with(&[("site.toml", toml.as_bytes())]);
    let variables = variables.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    Config::load(Some(&folder.path().join("site.toml")), variables)
}

#[test]
fn the_environment_wins_over_the_file() {
    let toml = "\u{feff}[kafka]\r\nbrokers = 'a:1'\r\ndrain_seconds = 1\r\n[extract]\r\nrules = 'our-rules'\r\n\
        [librdkafka]\r\nlinger.ms = 5\r\n'sasl.password' = 'old'\r\n'check.crcs' = true";
    let variables = [
        ("NOTEPULSE_KAFKA__DRAIN_SECONDS", "7"),
        ("NOTEPULSE_KAFKA__DELIVERY", "at_least_once"),
        ("NOTEPULSE_KAFKA__INSTANCE", "007"),
        ("NOTEPULSE_LIBRDKAFKA__SASL_PASSWORD", "0123"),
        ("NOTEPULSE_SERVICE_PORT", "tcp://set-by-kubernetes"),
    ];
    let Config { kafka, librdkafka, extract, http, .. } = load(toml, &variables).unwrap();
    assert_eq!((kafka.brokers.as_str(), kafka.drain_seconds, kafka.delivery), ("a:1", 7, Delivery::AtLeastOnce));
    assert_eq!(kafka.instance.as_deref(), Some("007"));
    assert_eq!(format!("{librdkafka:?}"), r#"{"check.crcs": "true", "linger.ms": "5", "sasl.password": "0123"}"#);
    assert!(extract.rules.is_some_and(|rules| rules.is_absolute() && rules.ends_with("our-rules")));
    assert!(http.listen.ip().is_loopback());
}

#[test]
fn faults_are_named_and_secrets_are_not() {
    for (toml, variables, message) in [
        ("[kafka]\nbroker = 'a:1'", &[][..], "site.toml: `kafka.broker`: unknown field `broker`"),
        ("[kafak]", &[], "unknown field `kafak`"),
        ("[extract]\nwith_text = true", &[], "unknown field `with_text`"),
        ("[kafka]\ndelivery = 'once'", &[], "expected `exactly_once` or `at_least_once`"),
        ("[librdkafka]\n'sasl.password' = SECRET", &[], "site.toml:2"),
        ("", &[("NOTEPULSE_KAFKA__BROKER", "SECRET")], "NOTEPULSE_KAFKA__BROKER: `kafka.broker`"),
        ("", &[("NOTEPULSE_EXTRACT__THREADS", "many")], "`extract.threads`"),
    ] {
        let error = load(toml, variables).err().unwrap().to_string();
        assert!(error.contains(message) && !error.contains("SECRET"), "{error}");
    }
}

#[test]
fn the_service_refuses_settings_that_cannot_work_before_it_connects() {
    for (variable, value, message) in [
        ("LIBRDKAFKA__SASL_PASWORD", "SECRET", "`librdkafka.sasl.pasword`: No such configuration property"),
        ("LIBRDKAFKA__SECURITY_PROTOCOL", "SECRET", "`librdkafka.security.protocol`"),
        ("LIBRDKAFKA__ENABLE_AUTO_COMMIT", "true", "is set by notepulse"),
        ("TOPICS__DEAD_LETTERS", "notepulse.notes", "both the input and an output"),
        ("KAFKA__BROKERS", "", "--brokers HOST:PORT"),
    ] {
        let mut service = notepulse(&["run", "--listen", "127.0.0.1:0"]);
        let ran =
            run(service.env("NOTEPULSE_KAFKA__BROKERS", "127.0.0.1:1").env(format!("NOTEPULSE_{variable}"), value), "");
        ran.assert_fails(2, message);
        assert!(!ran.stderr.contains("SECRET"));
    }
}

#[test]
fn the_example_shows_every_default() {
    let mut defaults = Config::default();
    defaults.kafka.brokers = "localhost:9092".into();
    let example: toml::Table = std::fs::read_to_string(project("config/notepulse.toml")).unwrap().parse().unwrap();
    assert_eq!(example, toml::Table::try_from(defaults).unwrap());
}
