//! The programs of macOS.

use crate::zsh::guarded_project;

#[test]
fn bsd_options_and_programs_are_known() {
    guarded_project("/bin/zsh").assert_decisions(
        r"
        deny  sed -i '' s/a/b/ gen/api.rs
        deny  sed -I '' s/a/b/ gen/api.rs
        deny  sed -Ei .bak -e s/a/b/ gen/api.rs
        deny  sed -i '' 'w gen/x' src/main.rs
        allow sed -i '' s/a/b/ src/main.rs
        allow cd gen && sed -i .bak s/a/b/ ../src/main.rs
        deny  echo push origin | xargs -J % git % main
        deny  echo src/main.rs | xargs -J % cp % gen
        allow echo gen/api.rs | xargs -J % cp % src
        deny  echo a | xargs -I % -R 1 -S 999 git push %
        deny  find -x gen -delete
        deny  find -dsE gen -name '*.rs' -delete
        deny  find -f gen -delete
        allow find -x src -name main.rs -delete
        deny  script -q /dev/null git push
        deny  script -q -t 0 /dev/null git push
        deny  caffeinate -i -t 60 git push
        deny  arch -arm64 git push
        deny  xcrun --sdk macosx git push
        deny  sandbox-exec -n no-network git push
        deny  env -P /usr/bin git push
        deny  cp -cRp src gen
        deny  ditto src gen
        deny  ditto -c -k .env out.zip
        deny  open -a TextEdit .env
        allow open -a Safari src/main.rs
        allow stat -f %z .env
        deny  md5 -q .env
        deny  base64 -i .env
        deny  chflags uchg gen/api.rs
        deny  gcp src/main.rs gen
        deny  echo push | gxargs git
        ",
    );
}
