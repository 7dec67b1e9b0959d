import pytest

from patchwarden.ci.draft import drafts
from patchwarden.config.settings import Settings
from patchwarden.languages.project import ProjectFolder
from patchwarden.sandbox.plan import plan_projects
from tests.support.repos import base_of
from tests.support.workflows import POSTGRES, compose, workflow

PYTHON = ("setup.py", "tests/test_a.py")


@pytest.fixture
def drafted(repository_of):
    def read(files, folder=""):
        repository = repository_of({f"{folder}{path}": "" for path in PYTHON} | files)
        base = base_of(repository)
        (recipe,) = plan_projects(repository, base, Settings()).recipes
        return drafts(ProjectFolder(repository, base, ""), recipe)

    return read


def services(draft):
    return [each.service.model_dump(exclude_defaults=True) for each in draft.services]


def test_a_jobs_service_is_reached_on_its_own_port_and_by_a_valid_name(drafted):
    env = {
        "URL": "postgres://postgres:pw@localhost:5433/app",
        "DB_HOST": "Main_DB",
        "DB_PORT": "${{ job.services.Main_DB.ports[5432] }}",
        "STAGING": "postgres://u:p@db.corp.io/app",
        "KEY": "${{ secrets.KEY }}",
    }
    hidden = {"image": "${{ secrets.IMAGE }}", "ports": ["1"]}
    files = workflow({"run": "pytest", "env": env}, services={"Main_DB": POSTGRES, "x": hidden})
    (draft,) = drafted(files)
    assert services(draft) == [
        {
            "name": "main-db",
            "image": "postgres:16",
            "env": {"POSTGRES_PASSWORD": "pw"},
            "port": 5432,
            "health": ("pg_isready", "-U", "postgres"),
        }
    ]
    url = "postgres://postgres:pw@localhost:5432/app"
    assert draft.env == {"URL": url, "DB_HOST": "main-db", "DB_PORT": "5432"}


def test_compose_gives_what_ci_starts_with_its_override_and_its_env_files(drafted):
    files = {
        "compose.yml": """
x-shared: &shared {env_file: db.env}
services:
  db:
    <<: *shared
    image: postgres:${TAG:-17}
    depends_on: {cache: {condition: service_started}}
    environment: ["POSTGRES_PASSWORD=${PASSWORD:?unset}"]
    healthcheck: {test: "pg_isready -U $$POSTGRES_USER"}
  cache: {image: redis}
  admin: {image: adminer, ports: [8080]}
""",
        **compose("compose.override.yml", db={"environment": {"POSTGRES_DB": "app"}}),
        ".env": '\ufeff# local\r\nexport PASSWORD="a b"\r\n',
        "db.env": "POSTGRES_USER=me # who\n",
    }
    (draft,) = drafted(files | workflow("docker compose up -d --wait db", "pytest"))
    assert services(draft) == [
        {"name": "cache", "image": "redis", "port": 6379},
        {
            "name": "db",
            "image": "postgres:17",
            "env": {"POSTGRES_USER": "me", "POSTGRES_PASSWORD": "a b", "POSTGRES_DB": "app"},
            "port": 5432,
            "health": ("sh", "-c", "pg_isready -U $POSTGRES_USER"),
        },
    ]


def test_tests_inside_compose_get_that_services_variables_and_needs(drafted):
    web = {"build": ".", "depends_on": ["db"], "environment": {"URL": "mysql://db/app"}}
    run = "docker-compose -f local.yml run --rm web"
    files = compose("local.yml", web=web, db={"image": "mysql:8"})
    (draft,) = drafted(files | workflow(f"{run} python manage.py migrate", f"{run} pytest"))
    assert services(draft) == [{"name": "db", "image": "mysql:8", "port": 3306}]
    assert (draft.env, draft.migrations[0]) == (web["environment"], "python manage.py migrate")


@pytest.mark.parametrize(
    "step",
    [
        "docker run -d --name $NAME --rm -p 6379:6379 redis:7",
        {"uses": "someone/redis-action@v1", "with": {"redis-version": "7"}},
    ],
)
def test_a_command_or_an_action_may_start_a_service(drafted, step):
    example = {".env.ci": "CACHE=redis://localhost\n"}
    (draft,) = drafted(example | workflow(step, "cp .env.ci .env", "pytest"))
    assert services(draft) == [{"name": "redis", "image": "redis:7", "port": 6379}]
    assert draft.env == {"CACHE": "redis://localhost"}


@pytest.mark.parametrize(
    ("step", "migrations"),
    [
        ("uv run bash start.sh", ("bash start.sh", "alembic upgrade head")),
        (
            "cd db && SKIP_X=1 alembic upgrade head",
            ("(cd db && SKIP_X=1 alembic upgrade head)",),
        ),
        ("pip install migrate && python manage.py makemigrations --check", ()),
        ("alembic -x key=${{ secrets.KEY }} upgrade head", ()),
    ],
)
def test_the_migration_is_the_projects_script_or_else_its_bare_command(drafted, step, migrations):
    script = {"start.sh": "alembic upgrade head\npython seed.py\n"}
    (draft,) = drafted(script | workflow(step, "pytest", services={"db": POSTGRES}))
    assert draft.migrations == migrations


def test_without_a_workflow_the_developers_databases_are_tried(drafted):
    (draft,) = drafted(compose(db={"image": "postgres"}, ui={"image": "adminer", "ports": ["80"]}))
    assert services(draft) == [{"name": "db", "image": "postgres", "port": 5432}]
    assert not drafted(compose(db={"image": "postgres"}) | workflow("pytest"))
    assert not drafted(compose(db={"image": "postgres"}), "api/")
    api = {"build": "./api", "environment": ["DB_HOST=db"]}
    (draft,) = drafted(compose(db={"image": "postgres"}, api=api), "api/")
    assert draft.env == {"DB_HOST": "db"}
