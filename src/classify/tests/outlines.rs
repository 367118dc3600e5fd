//! What any command line does in outline.

use super::{assert_all, rows};
use crate::classify::{detaches, is_service, written_files};
use crate::config::Config;
use crate::dialect::ToolCall;

#[track_caller]
fn check(question: fn(&str) -> bool, expected: bool, table: &str) {
    assert_all(rows(table), |row| question(&row.replace('⏎', "\n")) == expected);
}

#[test]
fn services() {
    check(
        is_service,
        true,
        r#"
        npm run dev
        npm start
        npm --prefix web run start:dev -- --port 3000
        pnpm --filter web dev
        yarn workspace api run test:watch
        yarn vite --host
        bun run docs:dev
        npm test -- --watch
        make serve
        cd web && PORT=3000 npm run dev > dev.log 2>&1
        (cd web; npm ci && npm run dev) 2>&1 | tee dev.log | grep -i error
        nohup env A=1 npx -y vite@latest >log 2>&1 &
        npm run dev:api & npm run dev:web & wait
        sudo -u app bash -lc 'source .env; exec uv run --with a uvicorn app:app --reload'
        bundle exec rails s -p 3000
        python3.12 -u -m http.server 8000
        poetry run python manage.py runserver
        node --inspect dist/server.js
        go run ./cmd/server
        ./node_modules/.bin/next dev
        ./gradlew bootRun
        php -S localhost:8000
        cargo watch -x test
        php artisan serve --port 8000
        flask --app web --debug run
        celery -A shop worker -l info
        mvn clean spring-boot:run
        python api_server.py --port 8000
        docker run --rm -p 3000:3000 -e A=1 web npm start
        docker compose up web db
        watch -n 5 kubectl get pods
        tsc -w -p .
        docker compose -f dev.yml up --build
        docker run --rm -p 80:80 nginx
        docker logs -f api
        kubectl -n web logs -f deploy/api
        kubectl port-forward svc/db 5432
        tail -100f app.log
        tail -fq a.log b.log
        tail -n 0 -F app.log | grep --line-buffered ERROR
        ssh a.example.test 'journalctl -u api -f'
        while true; do date; sleep 5; done
        Set-Location web; & npm.cmd run dev *> dev.log
        $env:PORT = '80'; dotnet watch run
        Get-Content .\logs\app.log -Wait -Tail 5
        pwsh -NoProfile -Command "npm run dev"
        # the site⏎npm run dev
        sh -c "npm run dev -- --define 'cut short
    "#,
    );
}

#[test]
fn commands_that_end() {
    check(
        is_service,
        false,
        r#"
        npm run dev:db:push
        npm run start:migration
        npm run watch-and-exit
        make start-migration
        make server
        make dev
        just start
        python server_migration.py
        python server.py migrate
        python server.py --init-db
        node scripts/serve-report.js
        node server.test.js
        ./start-server-backup.sh
        docker run -p 80:80 img pytest
        docker run -p 80:80 --entrypoint pytest img
        docker run --rm img migrate up
        docker compose up migrate
        docker compose run --rm api alembic upgrade head
        ng build --configuration dev
        netlify deploy --alias preview
        flask db migrate -m run
        foreman run rake db:migrate
        php artisan make:command serve
        gradle build -x bootRun
        mysqld --initialize
        ngrok config check
        vite build
        npx vitest run
        next build
        npm run build:dev
        npm run db:migrate:dev
        npm install --save-dev serve
        yarn add vite
        npm test -- --watchAll=false
        make test
        uvicorn --version
        pip install uvicorn
        cargo build --bin server
        cargo test watch
        go test ./server
        python test_server.py
        python -m pytest server
        node -e "require('./server')"
        docker compose up -d
        docker compose -f a.yml logs api
        docker compose up --exit-code-from tests
        docker run --rm builder make
        kubectl logs -f job/backfill
        gh pr checks 7 --watch
        timeout 30 npm run dev
        timeout 30 sh -c 'cd web && npm run dev'
        tail -f x | grep -m1 y
        tail -f x | tee y | head -5
        tail --pid=7 -f x
        tail -n 5 x
        tail -qn5 x
        npm run dev & sleep 5; npm test; kill %1
        while true; do test -f a && break; sleep 5; done
        echo "npm run dev"
        cat > run.sh <<'EOF'⏎npm run dev⏎EOF
        make # then npm run dev
    "#,
    );
}

#[test]
fn detached_processes() {
    check(
        detaches,
        true,
        r#"
        nohup make > log 2>&1 &
        make & echo $!
        (cd a && make) &
        bash -c 'make &'
        setsid make
        tmux new -d -s build make
        Start-Process npm -ArgumentList 'run','dev'
    "#,
    );
    check(
        detaches,
        false,
        r#"
        nohup make
        make && make test 2>&1 &> log
        make a & make b & wait
        curl 'http://a.example.test/?a=1&b=2'
        echo a \& b
        & .\build.ps1
        Start-Process msbuild -Wait
    "#,
    );
}

#[test]
fn files_that_are_written() {
    let table: [(&str, &[&str]); 10] = [
        ("make >./build.log 2>&1", &["build.log"]),
        ("make 2>> 'my errors.txt' >/dev/null", &["my errors.txt"]),
        ("make &>a; make 2>&1 | tee -a a b", &["a", "b"]),
        ("nohup sh -c 'make > a' > b &", &["a", "b"]),
        ("curl -o a.zip http://a.example.test; pytest --junitxml=r.xml", &["a.zip", "r.xml"]),
        ("kubectl get pods -o json; aws s3 ls --output text", &[]),
        ("echo '>' a < b", &[]),
        ("cat <<EOF > a\nb > c\nEOF", &["a"]),
        (r"msbuild *> .\logs\a.log 2>$null", &[r"logs\a.log"]),
        ("make | Out-File -Encoding utf8 -FilePath a.txt; make | Tee-Object b.txt", &["a.txt", "b.txt"]),
    ];
    assert_all(table, |(command, files)| written_files(command) == *files);
}

fn may_be_repeated(command: &str) -> bool {
    let tool = if command.starts_with(char::is_uppercase) && !command.contains('=') { "pwsh" } else { "bash" };
    ToolCall::read(tool, &serde_json::json!({ "command": command }), &Config::default()).status_query().is_some()
}

#[test]
fn status_queries_that_may_be_repeated() {
    check(
        may_be_repeated,
        true,
        r#"
        sleep 30; gh pr checks 7
        cd app && sleep 30 && gh run view 12 --json status,conclusion -q .status 2>&1
        gh run list -L1 --branch main | head -3
        kubectl -n web get pods -o wide | grep -v Running
        kubectl rollout status deploy/api --timeout=30s
        docker inspect -f '{{.State.Health.Status}}' db
        docker compose ps
        squeue -j 4411 -h -o %T
        ps aux | grep '[t]rain' | wc -l
        pgrep -fl train || echo gone
        tail -n 20 logs/build.log
        tail -5 out.txt; ls -la dist/app.zip
        grep -c ERROR app.log
        cat status
        curl -fsS http://localhost:8080/healthz
        curl -s -o /dev/null -w '%{http_code}' https://shop.example.test/api/jobs/7/status | jq -r .state
        Start-Sleep 30; Get-Content .\build.log -Tail 5
        Invoke-RestMethod -Uri http://localhost/health
    "#,
    );
}

#[test]
fn reads_that_are_never_repeated() {
    check(
        may_be_repeated,
        false,
        r#"
        sleep 30
        sleep 30; date
        du -sh data
        cat /tmp/events.fifo
        curl -s https://ci.example.test/job/site/build
        curl -s https://shop.example.test/cron/digest
        curl -s 'https://push.example.test/status?message=done'
        curl -s 'https://push.example.test/send?to=/status'
        curl -s https://status
        curl -s "$HOOK"
        curl -s "$BASE/health"
        curl -sL https://short.example.test/status
        curl -s http://a.example.test/health http://a.example.test/events
        curl -s http://a.example.test/health; curl -s http://a.example.test/events
        curl -X POST http://a.example.test/status
        curl -s -o page.html http://a.example.test/status
        gh api repos/a/b/actions/runs
        gh pr checks 7 --web
        kubectl get --raw /api/v1/namespaces/a/services/b/proxy/run
        kubectl exec api -- cat status.txt
        ssh a.example.test 'tail build.log'
        redis-cli llen jobs
        psql -c 'select count(*) from jobs'
        cat /tmp/events
        cat /proc/7/status
        head -1 queue.fifo
        tail -f build.log
        tail build.log | grep x /tmp/events
        tail < build.log
        until grep -q done build.log; do sleep 5; done
        gh pr checks 7 && gh pr merge 7
    "#,
    );
}
