"""Two SQLite databases with most of what makes a schema hard."""

import json
import sqlite3
import uuid
from contextlib import closing

import numpy as np
import pandas as pd
from faker import Faker

START = pd.Timestamp("2023-01-02")

TRACKER = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE audit (id INTEGER PRIMARY KEY, user_id TEXT REFERENCES users, what TEXT);
CREATE TABLE plans (code TEXT PRIMARY KEY, label TEXT NOT NULL UNIQUE, price NUMERIC NOT NULL);
CREATE TABLE tenants (id INTEGER PRIMARY KEY, company VARCHAR(20) NOT NULL UNIQUE,
    plan TEXT NOT NULL REFERENCES plans, owner_id TEXT NOT NULL UNIQUE REFERENCES users);
CREATE TABLE users (id TEXT PRIMARY KEY, tenant_id INTEGER NOT NULL REFERENCES tenants,
    first_name VARCHAR(12) NOT NULL, last_name VARCHAR(12) NOT NULL,
    email VARCHAR(40) NOT NULL UNIQUE CHECK (email LIKE '%_@_%'), phone CHAR(12) CHECK (length(phone) = 12),
    password_hash TEXT NOT NULL, avatar BLOB, prefs JSON CHECK (json_valid(prefs)),
    manager_id TEXT REFERENCES users CHECK (manager_id <> id), UNIQUE (tenant_id, id));
CREATE TABLE projects (tenant_id INTEGER NOT NULL REFERENCES tenants, number INTEGER NOT NULL, budget NUMERIC,
    PRIMARY KEY (tenant_id, number));
CREATE TABLE tasks (id INTEGER PRIMARY KEY, tenant_id INTEGER NOT NULL, project INTEGER NOT NULL, assignee TEXT,
    parent_id INTEGER REFERENCES tasks, created DATETIME NOT NULL, closed DATETIME,
    state TEXT NOT NULL CHECK (state IN ('open', 'done')), hours INTEGER NOT NULL, spare INTEGER NOT NULL,
    CONSTRAINT closed_when_done CHECK ((state = 'done') = (closed IS NOT NULL)), CHECK (closed >= created),
    CONSTRAINT odd_sum CHECK ((hours + spare) % 7 <> 0),
    FOREIGN KEY (tenant_id, project) REFERENCES projects,
    FOREIGN KEY (tenant_id, assignee) REFERENCES users (tenant_id, id));
CREATE TABLE friends (one TEXT NOT NULL REFERENCES users, other TEXT NOT NULL REFERENCES users,
    PRIMARY KEY (one, other), CHECK (one < other));
CREATE TABLE logins (user_id TEXT NOT NULL REFERENCES users, day DATE NOT NULL, is_first BOOLEAN NOT NULL,
    UNIQUE (user_id, day));
CREATE UNIQUE INDEX one_first_login ON logins (user_id) WHERE is_first;
"""

HOSPITAL = """
CREATE TABLE wards (id INTEGER PRIMARY KEY, name TEXT NOT NULL, head_id INTEGER REFERENCES doctors);
CREATE TABLE doctors (id INTEGER PRIMARY KEY, full_name TEXT NOT NULL, email TEXT, born DATE, salary INTEGER,
    ward_id INTEGER NOT NULL REFERENCES wards);
CREATE TABLE payslips (id INTEGER PRIMARY KEY, doctor_id INTEGER NOT NULL REFERENCES doctors,
    gross INTEGER, month INTEGER);
CREATE TABLE addresses (id INTEGER PRIMARY KEY, street TEXT NOT NULL);
CREATE TABLE patients (id INTEGER PRIMARY KEY, name TEXT NOT NULL, age INTEGER NOT NULL,
    address_id INTEGER NOT NULL UNIQUE REFERENCES addresses, spouse_id INTEGER REFERENCES patients);
CREATE TABLE beds (id INTEGER PRIMARY KEY, ward_id INTEGER NOT NULL REFERENCES wards, rate NUMERIC NOT NULL);
CREATE TABLE stays (id INTEGER PRIMARY KEY, patient_id INTEGER NOT NULL REFERENCES patients,
    bed_id INTEGER NOT NULL REFERENCES beds, doctor_id INTEGER NOT NULL REFERENCES doctors,
    admitted DATE NOT NULL, discharged DATE NOT NULL, rate NUMERIC NOT NULL);
CREATE TABLE vendors (id INTEGER PRIMARY KEY, contact TEXT NOT NULL, phone TEXT NOT NULL);
CREATE TABLE drugs (id INTEGER PRIMARY KEY, title TEXT NOT NULL, price NUMERIC NOT NULL,
    vendor_id INTEGER NOT NULL REFERENCES vendors, vendor_phone TEXT NOT NULL, buyer TEXT,
    tried_by INTEGER REFERENCES patients);
CREATE TABLE doses (stay_id INTEGER NOT NULL REFERENCES stays, line INTEGER NOT NULL,
    drug_id INTEGER NOT NULL REFERENCES drugs, price NUMERIC NOT NULL, PRIMARY KEY (stay_id, line));
"""


def _write(path, statements, tables):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(statements)
        for name, columns in tables.items():
            pd.DataFrame(columns).to_sql(name, connection, if_exists="append", index=False)
    return path


def _days(numbers):
    return (START + pd.to_timedelta(np.asarray(numbers), "D")).strftime("%Y-%m-%d")


def _faker():
    faker = Faker()
    faker.seed_instance(0)
    return faker


def tracker(path):
    """Tenants, who are in a circle with their users; composite keys that share the tenant; two hierarchies."""
    rng = np.random.default_rng(0)
    faker = _faker()
    n_tenants = 40
    users = pd.DataFrame({"tenant_id": np.repeat(np.arange(n_tenants), rng.integers(4, 12, n_tenants))})
    n_users = len(users)
    users["id"] = [str(uuid.UUID(bytes=rng.bytes(16), version=4)) for _ in range(n_users)]
    users["first_name"] = [faker.first_name() for _ in range(n_users)]
    users["last_name"] = [faker.last_name() for _ in range(n_users)]
    users["email"] = (
        users.first_name + "." + users.last_name + users.index.astype(str) + "@firm.io"
    ).str.lower()
    users["phone"] = [faker.numerify("%##-###-####") for _ in range(n_users)]
    users["password_hash"] = "5f4dcc3b5aa765d61d8327deb882cf99"
    users["avatar"] = [rng.bytes(40) if rng.random() < 0.5 else None for _ in range(n_users)]
    users["prefs"] = [
        json.dumps(
            {
                "theme": str(rng.choice(["dark", "light"])),
                "backup": {"mail": faker.email()},
                "pins": [1, 2][: n % 3],
            }
        )
        for n in range(n_users)
    ]
    heads = users.groupby("tenant_id").id.transform("first")
    users["manager_id"] = heads.where(heads != users.id)
    tenants = {"id": range(n_tenants), "company": [f"{faker.last_name()} {n} Ltd" for n in range(n_tenants)]}
    tenants |= {
        "plan": rng.choice(["free", "team", "max"], n_tenants, p=[0.5, 0.3, 0.2]),
        "owner_id": heads.unique(),
    }
    projects = pd.DataFrame({"tenant_id": np.repeat(np.arange(n_tenants), rng.integers(1, 5, n_tenants))})
    projects["number"] = projects.groupby("tenant_id").cumcount() + 1
    projects["budget"] = rng.gamma(3, 900, len(projects)).round(2)

    tasks = projects.sample(900, replace=True, random_state=0, ignore_index=True).drop(columns="budget")
    tasks = tasks.rename(columns={"number": "project"}).assign(id=range(900))
    staff = users.groupby("tenant_id").id.agg(list)
    tasks["assignee"] = [
        rng.choice(staff[tenant]) if rng.random() < 0.8 else None for tenant in tasks.tenant_id
    ]
    firsts = tasks.groupby(["tenant_id", "project"]).id.transform("first")
    tasks["parent_id"] = firsts.where((firsts != tasks.id) & (rng.random(900) < 0.5)).astype("Int64")
    created = np.sort(rng.integers(500, size=900))
    tasks["created"] = _days(created)
    tasks["state"] = rng.choice(["open", "done"], 900)
    tasks["closed"] = pd.Series(_days(created + rng.integers(20, size=900))).where(tasks.state == "done")
    tasks["hours"] = rng.integers(1, 60, 900)
    tasks["spare"] = rng.integers(1, 60, 900)
    tasks["spare"] += (tasks.hours + tasks.spare) % 7 == 0

    friends = pd.DataFrame(np.sort(rng.choice(users.id, (400, 2)), axis=1), columns=["one", "other"])
    logins = pd.DataFrame({"user_id": rng.choice(users.id, 900), "day": _days(rng.integers(12, size=900))})
    logins = logins.drop_duplicates()
    tables = {
        "settings": {"name": ["smtp_user", "smtp_password"], "value": ["postmaster", "hunter2hunter2"]},
        "plans": {"code": ["free", "team", "max"], "label": ["Free", "Team", "Max"], "price": [0, 9.5, 49]},
        "tenants": tenants,
        "users": users,
        "projects": projects,
        "tasks": tasks,
        "friends": friends[friends.one < friends.other].drop_duplicates(),
        "logins": logins.assign(is_first=~logins.user_id.duplicated()),
    }
    return _write(path, TRACKER, tables)


def hospital(path):
    """A few doctors, beds that one patient has at a time, and a catalogue that refers to people."""
    rng = np.random.default_rng(0)
    faker = _faker()
    names = [faker.first_name() + " " + faker.last_name() for _ in range(12)]
    doctors = pd.DataFrame({"id": range(12), "full_name": names, "ward_id": np.arange(12) % 4})
    doctors["email"] = doctors.full_name.str.replace(" ", "_").str.lower() + "@clinic.org"
    doctors["born"] = _days(-rng.integers(10_000, 22_000, 12))
    doctors["salary"] = rng.integers(60_000, 140_000, 12)
    payslips = {"id": range(144), "doctor_id": np.repeat(range(12), 12), "month": np.tile(range(1, 13), 12)}
    payslips["gross"] = np.repeat(doctors.salary.to_numpy() // 12, 12)
    patients = {
        "id": range(300),
        "name": [faker.name() for _ in range(300)],
        "age": rng.integers(18, 95, 300),
    }
    patients |= {
        "address_id": rng.permutation(300),
        "spouse_id": pd.array([n ^ 1 if n < 100 else None for n in range(300)]),
    }
    beds = pd.DataFrame(
        {"id": range(80), "ward_id": np.arange(80) % 4, "rate": rng.gamma(9, 40, 80).round(2)}
    )

    admitted = (np.arange(10) * 12 + rng.integers(4, size=(80, 10))).ravel()
    stays = pd.DataFrame({"bed_id": np.repeat(range(80), 10), "admitted": _days(admitted)})
    stays["discharged"] = _days(admitted + rng.integers(1, 8, 800))
    stays["patient_id"] = rng.integers(300, size=800)
    stays["doctor_id"] = stays.bed_id % 4 + 4 * rng.choice(3, 800, p=[0.6, 0.3, 0.1])
    stays["rate"] = beds.rate.to_numpy()[stays.bed_id]
    stays = stays.sort_values("admitted").assign(id=range(800))
    vendors = pd.DataFrame({"id": range(35), "contact": [faker.name() for _ in range(35)]})
    vendors["phone"] = [faker.numerify("(%##) ###-####") for _ in range(35)]
    drugs = pd.DataFrame({"id": range(90), "title": [faker.lexify("?????ol") for _ in range(90)]})
    drugs = drugs.assign(price=rng.gamma(2, 20, 90).round(2), vendor_id=np.arange(90) % 35)
    drugs["vendor_phone"] = vendors.phone.to_numpy()[drugs.vendor_id]
    drugs["buyer"] = rng.choice([faker.email() for _ in range(6)], 90)
    drugs["tried_by"] = rng.integers(300, size=90)
    doses = pd.DataFrame({"stay_id": np.repeat(range(800), rng.integers(1, 4, 800))})
    doses["line"] = doses.groupby("stay_id").cumcount() + 1
    doses["drug_id"] = rng.integers(90, size=len(doses))
    bargains = np.where(rng.random(len(doses)) < 0.8, 1, rng.uniform(0.7, 1.3, len(doses)))
    doses["price"] = (drugs.price.to_numpy()[doses.drug_id] * bargains).round(2)
    tables = {
        "wards": {
            "id": range(4),
            "name": ["Cardiology", "Maternity", "Oncology", "Surgery"],
            "head_id": range(4),
        },
        "doctors": doctors,
        "payslips": payslips,
        "addresses": {"id": range(300), "street": [faker.street_address() for _ in range(300)]},
        "patients": patients,
        "beds": beds,
        "stays": stays,
        "vendors": vendors,
        "drugs": drugs,
        "doses": doses,
    }
    return _write(path, HOSPITAL, tables)
