// A controller on controller-runtime, with faults that tests switch on. See docs/test-controllers.md.
package main

import (
	"context"
	"errors"
	"flag"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

var (
	namespace = os.Getenv("POD_NAMESPACE")
	podName   = os.Getenv("POD_NAME")

	metricsAddress = flag.String("metrics-bind-address", "0", "where to serve /metrics")
	elect          = flag.Bool("leader-elect", false, "reconcile only while holding the Lease")
	leaseName      = flag.String("leader-election-id", "gadgets", "the leader Lease")
	fieldManager   = flag.String("field-manager", "manager", "the name that writes are made under")
	workers        = flag.Int("workers", 16, "how many Gadgets are reconciled at once")
	workTime       = flag.Duration("work", 600*time.Millisecond, "the mean time of a looping pass")
	maxBackoff     = flag.Duration("max-backoff", 1000*time.Second, "the longest wait before a retry")
	processFault   = flag.String("fault", "", "start or report")
	isRival        = flag.Bool("rival", false, "be the second writer of a fight")
	isAssembler    = flag.Bool("assembler", false, "keep a Ready condition, in all namespaces")
)

func main() {
	var logging zap.Options
	logging.BindFlags(flag.CommandLine)
	flag.Parse()
	ctrl.SetLogger(zap.New(zap.UseFlagOptions(&logging)))

	config := ctrl.GetConfigOrDie()
	config.UserAgent = *fieldManager
	mgr, err := newManager(config)
	exitOn(err, "unable to start manager")

	switch {
	case *isRival:
		exitOn(addRival(mgr), "unable to create controller")
	case *isAssembler:
		exitOn(addAssembler(mgr), "unable to create controller")
	default:
		exitOn(addReconciler(mgr), "unable to create controller")
	}
	switch *processFault {
	case "start":
		// Asking for the server makes the manager start it, and it has no certificate.
		mgr.GetWebhookServer()
	case "report":
		exitOn(mgr.Add(manager.RunnableFunc(failToReport)), "unable to add the usage reporter")
	}

	ctrl.Log.WithName("setup").Info("starting manager")
	exitOn(mgr.Start(ctrl.SetupSignalHandler()), "problem running manager")
}

func newManager(config *rest.Config) (ctrl.Manager, error) {
	addGadgets(scheme.Scheme)
	// The default identity starts with the host's name, which only in a real pod is the pod's.
	identity := resourcelock.ResourceLockConfig{Identity: podName + "_" + string(uuid.NewUUID())}
	lock, err := resourcelock.NewFromKubeconfig(
		resourcelock.LeasesResourceLock, namespace, *leaseName, identity, config, 10*time.Second)
	if err != nil {
		return nil, err
	}
	watched := map[string]cache.Config{namespace: {}}
	if *isAssembler {
		watched = nil
	}
	return ctrl.NewManager(config, ctrl.Options{
		Cache:   cache.Options{DefaultNamespaces: watched},
		Metrics: metrics.Options{BindAddress: *metricsAddress},
		WebhookServer: webhook.NewServer(
			webhook.Options{Host: "127.0.0.1", CertDir: "/etc/gadgets/serving-certs"}),

		LeaderElection:                      *elect,
		LeaderElectionID:                    *leaseName,
		LeaderElectionResourceLockInterface: lock,
	})
}

func addReconciler(mgr ctrl.Manager) error {
	limited := rest.CopyConfig(mgr.GetConfig())
	limited.QPS, limited.Burst = 0.2, 1
	throttled, err := client.New(limited, client.Options{Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&Gadget{}).
		Owns(&corev1.ConfigMap{}).
		WithOptions(queueOptions()).
		Complete(&Reconciler{Client: mgr.GetClient(), throttled: throttled})
}

func queueOptions() controller.Options {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](
		5*time.Millisecond, *maxBackoff)
	return controller.Options{MaxConcurrentReconciles: *workers, RateLimiter: backoff}
}

// failToReport keeps logging an error that is about no object.
func failToReport(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(context.Context) {
		err := errors.New("the licence key has no account")
		ctrl.Log.WithName("usage").Error(err, "Could not send the usage report")
	}, 25**workTime)
	return nil
}

func exitOn(err error, message string) {
	if err != nil {
		ctrl.Log.WithName("setup").Error(err, message)
		os.Exit(1)
	}
}
